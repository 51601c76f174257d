package inbox

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

var textarea = regexp.MustCompile(`(?s)<textarea id="[^"]*" name="([^"]*)"[^>]*>\n(.*?)</textarea>|<input id="(arg-\d+)" name="[^"]*" value="([^"]*)"`)

// retype posts the editor's form as a browser would, with some fields changed.
func (b *browser) retype(page string, changes ...string) reply {
	fields := []string{"by", "ann"}
	for _, m := range textarea.FindAllStringSubmatch(b.get(page).want(200).Body.String(), -1) {
		fields = append(fields, m[1]+m[3], strings.ReplaceAll(html.UnescapeString(m[2]+m[4]), "\n", "\r\n"))
	}
	return b.post(page, append(fields, changes...)...)
}

func TestAnEditChangesOnlyWhatWasTyped(t *testing.T) {
	s, b := byLink(t, "")
	const rest = `"big":9007199254740993,"crlf":"a\r\nb","empty":"","lines":"\n a\n\tb \n","list":[1.10,{"x":"\u003c\u202e"}],"none":null,"text":"12"}`
	q := s.pay("r1", "always", `{"amount":80,`+rest)
	page := "/requests/" + q.ID + "/edit"
	b.retype(page).want(422, "Nothing was changed")
	b.retype(page, "arg-0", "18446744073709551617.50").follow().want(200, "Approved", "Edited and approved", "18446744073709551617.50", "See what was first asked")
	if got, want := string(s.sent[0].Args), string(must(jsonv.Canonical([]byte(`{"amount":18446744073709551617.50,`+rest)))); got != want {
		t.Errorf("sent %s\nwant %s", got, want)
	}
	b.get("/requests/"+q.ID).want(200, "Replaced by an edit", `id="replacement"`)
	b.get(page).want(303)
}

func TestAnEditWithMaskedValues(t *testing.T) {
	s, b := byLink(t, "")
	q, _ := s.sensitive()
	page := "/requests/" + q.ID + "/edit"
	var was map[string]json.RawMessage
	must(0, json.Unmarshal(q.Args, &was))
	hidden := jsonv.Text(was["passport"])

	// The fields are amount, body, db, passport and to.
	for _, change := range [][]string{
		{"arg-1", "yours is " + hidden}, {"added", `{"cc":"\u005b` + hidden[1:] + `"}`}, {"added", `{"` + hidden + `":1}`},
		{"arg-3", "[HIDDEN_00000000]"}, {"arg-2", strings.Replace(jsonv.Text(was["db"]), "@db", "@mine", 1)},
	} {
		b.retype(page, change...).want(409, "was not taken", `id="arg-0"`)
	}
	s.sent = nil

	b.retype(page, "arg-0", "5", "drop-1", "on", "added", `{"note":"by phone"}`).want(409, "only a quantity")
	b.retype(page, "arg-0", "5").want(303)
	want := `{"amount":5,"db":` + string(was["db"]) + `,"note":"by phone","passport":"` + hidden + `","to":"maya@example.com"}`
	if got := string(s.sent[0].Args); got != want {
		t.Errorf("sent %s\nwant %s", got, want)
	}
}

func TestABadEditKeepsWhatWasTyped(t *testing.T) {
	s, b := byLink(t, "")
	page := "/requests/" + s.pay("r1", "always", `{"amount":80}`).ID + "/edit"
	b.retype(page, "arg-0", "12,50", "reason", "kept").want(422, "must be JSON", `value="12,50"`, "kept</textarea>")
	b.retype(page, "arg-0", "").want(422, "must be JSON")
	b.retype(page, "added", "null").want(422, "JSON object")
	b.retype(page, "added", `{"a":{"b":1,"b":2}}`).want(422, "a key twice")
	b.retype(page, "added", `{"amount":1}`).want(422, "given twice")
	s.wantSent(0)
	b.retype(page, "arg-0", `"many"`).want(409, `id="problem"`, `many&#34;"`)
}

func TestOnlyWhatIsEditableIsOffered(t *testing.T) {
	s, b := byLink(t, "")
	const args = `{"amount":80,"to":"acme"}`
	page := "/requests/" + s.pay("r1", "always, editable: false", args).ID
	b.get(page).want(200).without(`id="edit"`)
	b.get(page + "/edit").want(303)

	page = "/requests/" + s.pay("r2", "always, editable: [amount]", args).ID + "/edit"
	b.get(page).want(200, `name="arg-0"`, "acme").without(`name="arg-1"`, `name="added"`)
	b.retype(page, "arg-0", "5").follow().want(200, "Edited and approved")
}

func TestAnEditSendsNoLineBreakUnseenAndIsMarked(t *testing.T) {
	s, b := byLink(t, "")
	page := "/requests/" + s.pay("r1", "{quorum: 2}", `{"amount":80,"body":"a\nb\n","memo":"x\n","old":1,"same":2,"to":"acme"}`).ID
	b.get(page).want(200, `&#34;x\n&#34;`, `b<mark class="r-unseen" title="A line break">`)
	shown := b.retype(page+"/edit", "arg-5", "globex\r\n", "drop-3", "on", "added", `{"note":"new"}`).follow().
		want(200, "was <del>acme</del>", ">left out<", ">added<", "Your decision counted. It still needs one person.")
	if got, want := string(s.sent[0].Args), `{"amount":80,"body":"a\nb\n","memo":"x\n","note":"new","same":2,"to":"globex"}`; got != want {
		t.Errorf("sent %s\nwant %s", got, want)
	}
	if n := strings.Count(shown.Body.String(), `class="changed"`); n != 3 {
		t.Errorf("%d arguments are marked", n)
	}
}

func TestEditsBesideWhatCannotBeRetyped(t *testing.T) {
	s, b := byLink(t, "")
	long := strings.Repeat("and so on ", 36_000)
	for run, c := range map[string]struct{ args, typed, want string }{
		"lookalike": {`{a: "{{ memo }}"}`, "Invoices [INV_20260001] and [INV_20260002]", `{"a":"Invoices [INV_20260001] and [INV_20260002]"}`},
		"nested":    {`{a: {amount: 80, pins: ["{{ pin }}"]}}`, `{"amount": 5, "pins": ["PIN"]}`, `{"a":{"amount":5,"pins":["qwxyz"]}}`},
		"moved":     {`{a: {amount: 80, pins: ["{{ pin }}"]}}`, `{"amount": 5, "pins": [], "to": "PIN"}`, ""},
		"long":      {`{a: 80, b: "{{ long }}"}`, "5", `{"a":5,"b":"` + long + `"}`},
	} {
		s.create(run, "sam")
		q := s.play(`{name: shop, channels: {pin: {type: string, noLog: true}, long: {type: string}, memo: {type: string}}, start: send,
  tools: {pay: {exec: [pay], editable: true}}, nodes: {send: {tool: {name: pay, args: `+c.args+`}}}}`, 0, simulate.Script{
			Run: run, Input: `{"pin": "qwxyz", "long": "` + long + `", "memo": "Invoice [INV_20260001] overdue"}`, Results: map[string][]record.Returned{"pay": {simulate.Return("true")}},
		})
		pin := regexp.MustCompile(`\[NOLOG_\w+\]`).FindString(string(q.Args))
		b.retype("/requests/"+q.ID+"/edit", "arg-0", strings.Replace(c.typed, "PIN", pin, 1))
		if sent := fmt.Sprintf("%s", slices.Collect(maps.Values(s.played[run].Sent))); sent != "["+c.want+"]" {
			t.Errorf("%s: the tool got %.200s", run, sent)
		}
	}
}
