package mask

import (
	"cmp"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// sluiced gives a text to a Sluice in chunks that end at cuts, and returns what it releases.
func sluiced(b *Boundary, text string, cuts ...int) (out string) {
	s := must(b.Sluice(ctx))
	for _, cut := range append(cuts, len(text)) {
		out += must(s.Release(ctx, text[:cut]))
	}
	return out
}

func everyCut(text string) (cuts []int) {
	for i := range len(text) {
		cuts = append(cuts, i)
	}
	return cuts
}

// withholds checks that, wherever a text is cut, no more than spare bytes of the value in it get out.
func withholds(t *testing.T, b *Boundary, before, value, after string, spare int) {
	t.Helper()
	text := before + value + after
	// What is released grows with each cut, so cutting everywhere releases the most.
	if out := sluiced(b, text, everyCut(text)...); !strings.HasPrefix(text[:len(before)+spare], out) {
		t.Errorf("of %q, released %q", text, out)
	}
}

func TestNoHalfOfATokenIsStreamed(t *testing.T) {
	table, err := os.ReadFile(cmp.Or(os.Getenv("PARAPH_TEST_DATA"), "../../../../shared/data") + "/token-formats.tsv")
	if err != nil {
		table = []byte("\nGitHub\tghp_\tA-Za-z0-9\t36\nAWS\tAKIA\tA-Z2-7\t16\nVault\thvs.\tA-Za-z0-9_-\t90\nDatabricks\tdapi\ta-f0-9\t32")
	}
	b, random, tried := newRun(t).fresh(), rand.New(rand.NewPCG(1, 2)), 0
	for _, row := range strings.Split(strings.TrimSpace("."+string(table)), "\n")[1:] {
		f := strings.Split(row, "\t")
		alphabet := regexp.MustCompile("[" + f[2] + "]")
		for prefix := range strings.SplitSeq(f[1], "|") {
			key := prefix
			for n := must(strconv.Atoi(regexp.MustCompile(`\d+`).FindString(f[3]))); len(key) < len(prefix)+n; {
				key += alphabet.FindString(string(rune(random.IntN(128))))
			}
			for _, around := range [][2]string{{"Use ", ". Then go on."}, {"密钥是", "。"}, {"AccountKey=", ";"}, {`{"log":"one\n`, `"}`}} {
				// A format that needs more than this row says is among the cases of the next test.
				if !strings.Contains(Scrub(around[0]+key+around[1]), key[len(key)-8:]) {
					withholds(t, b, around[0], key, around[1], len(prefix))
					tried++
				}
			}
		}
	}
	t.Log(tried, "texts")
	equal(t, "some texts hold a secret", tried >= 12, true)
}

func TestWhatAStreamHoldsBack(t *testing.T) {
	r := newRun(t)
	config := Config{Credentials: []string{"opensesame tonight"}, NoLog: true, Memory: new(Memory)}
	secretName := must(In(ctx, r.with(config), token, Source{}))
	hiddenName := must(In(ctx, r.with(config), "the merger closes in May", Source{Hide: placeholder.NoLog}))
	must(In(ctx, r.with(config), "password: turnipsoup9", Source{}))
	b, writes := r.with(config), r.writes
	aws := "wJ" + token[len(token)-18:] + digits("aws")[:20]
	for _, c := range []struct {
		before, value, after string
		spare                int
	}{
		{"The password is ", "hunter2hunter", ", she said.", 0},
		{"password: ", "letmein", "\nuser: ann", 0},
		{"password: ", "red hen old barn", "\nuser: ann", 0},
		{"<b>Password:</b> <code>", "Gr33n!Owl", "</code> it is", 0},
		{"I changed the password to ", "Sunflower2024!", " today", 0},
		{"CREATE USER app IDENTIFIED BY '", "turnip", "';", 0},
		{"requirepass ", "turnip77", "\nport 1", 0},
		{"Q: What is your password?\nA: It's ", "turnip77", "\nQ: Thanks", 0},
		{"pw: ", "turnip77", " ok", 0},
		{"Password:\n", "letmein9", "\nThanks", 0},
		{"password: |\n  ", "let me in", "\nuser: ann", 0},
		{`Set password = "`, "correct horse battery", `" now`, 0},
		{"<password>", "correct horse battery", "</password>", 0},
		{`{"db": {"user": "ann", "password": "`, "correct horse", `"}}`, 0},
		{"Open postgres://ann:", "pässword1", "@db/shop now", 0},
		{"Use ann:", "s3cretpw", "@tcp(db)/shop now", 0},
		{"Authorization: Bearer ", credentialText, " is it", 0},
		{"It is ", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjMifQ." + digits("jwt")[:43], " then", 2},
		{"The secret ", aws, " goes with the ID AKIA" + strings.ToUpper(digits("id")[:16]), 1},
		{"Here:\n-----BEGIN RSA ", "PRIVATE KEY-----\n" + digits("one") + "\nabc\n-----END RSA PRIVATE KEY-----", "\nDone.", 0},
		{"Say ", "opensesame tonight", " at the door", 0},
		{"I hear ", "the merger closes in May", ", so wait", 0},
		{"Try ", "turnipsoup9", " again", 0},
		{"It is ", secretName, " and more", 0},
		{"It is ", hiddenName, " and more", 0},
		{"It is ", "[EMAIL_0badf00d]", " and more", 0},
	} {
		withholds(t, b, c.before, c.value, c.after, c.spare)
	}
	equal(t, "writes to the vault", r.writes, writes)
}

func TestWhatALabelMakesSecretIsNotStreamed(t *testing.T) {
	r, tried := newSite(t), 0
	for _, layout := range []string{
		"| user | L | team |\n|---|---|---|\n| ann | V | ops |\n", "| user | ann |\n|---|---|\n| L | V |\n", "L | user\n--|--\nV | ann\n",
		"Here:\n```csv\nuser,L,team\nann,V,ops\n```", "L;user;team\nV;ann;ops\n", "user, L, team\nann, V, ops\n", "user,L,team\nann,\"V\",ops\n", "user\tL\tteam\nann\tV\tops\n",
		"user    L                       team\nann     V                       ops\n", "<table><tr><th>user</th><th>L</th></tr><tr><td>ann</td><td>V</td></tr></table>",
		"db:\n  L: V\n  port: 1\n", "db:\n  L: |\n    V\n  port: 1\n", "- name: L\n  value: V\n", "**L:** V\n", "L:\nV\n", "L = V\n", "export L='V'\n",
		`<user L="V"/>`, `<add key="L" value="V"/>`, "<L><![CDATA[V]]></L>", `[{"value": "V", "name": "L"}]`, `{L: 'V'}`, "Your L is `V`.", "run --L V now",
		"insert into t (n, L, m)\nvalues (1, 'V', 2);",
	} {
		for _, name := range []string{"password", "api_key", "token"} {
			for _, value := range []string{"letmein", "correct horse", "sunny day 42", "tr0ub4dor&3", credentialText} {
				before, after, _ := strings.Cut(strings.Replace(layout, "L", name, 1+strings.Count(layout, "</L>")), "V")
				b := r.start().fresh()
				if shown := must(Out(ctx, b, must(In(ctx, b, before+value+after, Source{Model: true})), Person)); !strings.Contains(shown, value[:4]) {
					withholds(t, r.start().fresh(), before, value, after, 0)
					tried++
				}
			}
		}
	}
	equal(t, "most texts hold a secret", tried > 100, true)
}

func TestOrdinaryTextIsNotHeldBack(t *testing.T) {
	r := newRun(t)
	name := must(In(ctx, r.fresh(), address, Source{}))
	s, text := must(r.with(Config{Credentials: []string{"7" + credentialText, token}}).Sluice(ctx)), ""
	for _, chunk := range []string{
		"Hello", ",", " I", "'m", " sorry", " about", " the", " café", ".", "\n\n", "**", "Good", " news", ":**", " a", " refund", " of", " $", "80", " is", " well-known", "!",
		" Write", " to", " " + name + " ", "(", "see", " [note] ", "{it} ", "您的", "订单", "已经", "发货", "。", " Привет", " 🙂",
	} {
		text += chunk
		equal(t, "released after "+text, must(s.Release(ctx, text)), chunk)
	}
	text = "Order ORD-8830 for " + name + ` is {"state": "sent"} at https://shop.example/a?b=1 now. `
	equal(t, "released in the end", sluiced(r.fresh(), text, everyCut(text)...), text)
}
