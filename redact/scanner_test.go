package redact

import (
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

var everything = append(Defaults(), "ip")

func newScanner(t testing.TB, o Options) *Scanner {
	t.Helper()
	s, err := NewScanner(o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func replace(text string, spans []Span, with func(Span) string) string {
	var b strings.Builder
	from := 0
	for _, s := range spans {
		b.WriteString(text[from:s.Start] + with(s))
		from = s.End
	}
	return b.String() + text[from:]
}

// expect checks cases written as text with each value marked «KIND:value».
func expect(t *testing.T, s *Scanner, key string, cases ...string) {
	t.Helper()
	for _, want := range cases {
		parts := strings.Split(strings.ReplaceAll(want, "»", ""), "«")
		for i := 1; i < len(parts); i++ {
			_, parts[i], _ = strings.Cut(parts[i], ":")
		}
		text := strings.Join(parts, "")
		got := replace(text, s.ScanField(key, text), func(s Span) string { return "«" + s.Kind + ":" + text[s.Start:s.End] + "»" })
		if got != want {
			t.Errorf("key %q\n got %s\nwant %s", key, got, want)
		}
		checkInvariants(t, s, key, text)
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	expect(t, newScanner(t, Options{}), "",
		"", "risk-adjusted-return-on-capital", "max_tokens: 4096", "1647725122227", "ORD-8830",
		"550e8400-e29b-41d4-a716-446655440000", "card 12345678-1234-4234-8234-411111111117",
		"commit 2fd4e1c67a2d28fced849ee1bb76e7391b93eb12", "sha256:"+strings.Repeat("9f86d081", 8),
		"call at 1647725122", "call me on 2024-01-15 10:30:00", "call on 15.01.2024", "phone sales 2019-2024",
		"2024-01-15T10:30:00+01:00", "20240115103000", "Mon, 02 Jan 2006 15:04:05 +0700", "+2024-01-15 added",
		"$1,234,567.89", "a call about 1 200 000 EUR", "0.4111111111111111", "+37.7749295, -122.4194155", "x = +2147483647",
		"order 112-3456789-1234567", "Order #415-555-2671", "order number 4111111111111111", "INV-415-555-2671",
		"tracking 1Z999AA10123456784", "ISBN 978-0-306-40615-7", "0-306-40615-2", "02134-1234", "4006381333931",
		"256 512 1024", "01 02 03 04 05", "Nature (2019) 123-145", "message 12345678 was sent", "10.0.0.1:8080", "v1.22.333.4444",
		"git@github.com:org/repo.git", "ssh://deploy@build.example.com/repo", "golang.org/x/mod@v0.41.0", "icon@2x.png", "@alice",
		"http://localhost:8080/users/@me", "http://[::1]:80/a@b", "task-admin-"+strings.Repeat("panel-settings-", 4),
		"the bearer of bad news", "Bearer authentication", "a basic understanding", "--- PASS: TestLogin2 (0.00s)",
		"Forgot your password: click the link", "The password is incorrect.", "password: string", "PWD=/home/ada",
		"password = getPassword()", "Password: cfg.Password,", "connect(user=user, password=password)", "if password == other {",
		`password = os.environ["DB_PASSWORD"]`, `print("Password: " + p + "!")`, `"password=" + p + "&x"`, "password: ********",
		"password=$DB_PASSWORD", "password=<your password>", `"password": "Enter your password"`, "postgres://app:%s@db/shop",
		"token = base64.StdEncoding.EncodeToString(b)", "api_key=YOUR_API_KEY", "Authorization: Bearer <token>",
		"Send the Authorization: Bearer header", "next_page_token="+random(letters+digits, 32), "idempotency_key: "+random(hexDigits, 32),
	)
}

func TestPlaceholdersAndReferences(t *testing.T) {
	const p = "[EMAIL_12345678]"
	key := "ghp_" + random(letters+digits, 36)
	expect(t, newScanner(t, Options{Patterns: map[string]string{"code": `[A-Z_]{9,}`}}), "",
		"password="+p, `password: "`+p+`"`, "phone [PHONE_41555526]", "[CARD_4111111111111111]",
		"Authorization: Bearer ${SHOP_TOKEN}", "password: {{ args.password }}", "password={{rows[0].p4ss}}",
		"postgres://app:${DB_PASSWORD}@db:${PORT}/shop",
		p+"«GITHUB_TOKEN:"+key+"»"+p,
		"[«GITHUB_TOKEN:"+key+"»_12345678]", "${«GITHUB_TOKEN:"+key+"»}", "{{ «GITHUB_TOKEN:"+key+"» }}",
		"password=«PASSWORD:ab1»"+p+"«PASSWORD:cd2» next",
		`password="«PASSWORD:ab1»${X}«PASSWORD:cd2»"`,
		"smtp://"+p+":«PASSWORD:hunter2»@mail.example.com",
		"Authorization: Bearer "+p+"«BEARER_TOKEN:abc123»",
	)
}

func TestOverlapsLeaveNoFragment(t *testing.T) {
	key := "AKIA" + random(upperLetters, 16)
	expect(t, newScanner(t, Options{Patterns: map[string]string{"ticket": `T-\d+ \w+`}}), "",
		"«AWS_KEY_ID:ops."+key+"@example.com»",
		"«EMAIL:+14155552671@sms.example.com»",
		"🎉 é «EMAIL:T-1 ada@example.com» é",
		"«PHONE:+14155552671»«PHONE:+14155552672»«PHONE:+14155552673»",
	)
}

func TestMerge(t *testing.T) {
	in := []Span{{8, 9, "B"}, {0, 6, "EMAIL"}, {4, 4, "X"}, {5, 8, "CREDENTIAL"}, {12, 20, "LONG"}, {10, 13, "SHORT"}}
	before := slices.Clone(in)
	want := []Span{{0, 8, "CREDENTIAL"}, {8, 9, "B"}, {10, 20, "LONG"}}
	if got := Merge(in); !slices.Equal(got, want) || !slices.Equal(in, before) {
		t.Errorf("got %v from %v", got, in)
	}
}

func TestFields(t *testing.T) {
	s := newScanner(t, Options{})
	for key, cases := range map[string][]string{
		"password":              {"«PASSWORD:correct horse»", "«PASSWORD:1234»", "", "string", "${DB_PASSWORD}", "[PASSWORD_0123abcd]"},
		"password_confirmation": {"«PASSWORD:swordfish»"},
		"dbPass":                {"«PASSWORD:swordfish»"},
		"X-Api-Key":             {"«SECRET:" + random(hexDigits, 32) + "»"},
		"SecretAccessKey":       {"«AWS_SECRET_KEY:" + random(letters+digits, 40) + "»"},
		"Authorization":         {"Bearer «BEARER_TOKEN:abc123»", "Token «SECRET:" + random(hexDigits, 40) + "»", "pending"},
		"token":                 {"«SECRET:" + random(hexDigits, 32) + "»", "hello", "USDC"},
		"nextPageToken":         {random(letters+digits, 32)},
		"key":                   {random(hexDigits, 32)},
		"max_tokens":            {"4096"},
		"phone":                 {"«PHONE:4155552671»", "«PHONE:467 3395»", "none"},
		"homePhoneNumber":       {"«PHONE:4155552671»"},
		"phone_id":              {"41555526"},
		"call_duration":         {"41555526"},
		"ssn":                   {"«SSN:123456789»"},
		"card_number":           {"«CARD:4222222222222»"},
		"order_id":              {"4111111111111111", "123456789"},
		"note":                  {"«CARD:4111111111111111»", "4155552671", "«EMAIL:ada@example.com»"},
	} {
		expect(t, s, key, cases...)
	}
}

func TestOptions(t *testing.T) {
	expect(t, newScanner(t, Options{Personal: []string{}}), "", "ada@example.com password=«PASSWORD:hunter2»")
	expect(t, newScanner(t, Options{Personal: []string{"ip"}}), "", "ada@example.com 415-555-2671 «IP:10.1.2.3»")
	s := newScanner(t, Options{
		Patterns: map[string]string{"employee_id": `E-\d{4}`},
		Allow:    []string{`help|help@example\.com`, `example\.org`, `E-0000`, `hunter2`, `ghp_.*`},
	})
	expect(t, s, "",
		"help@example.com «EMAIL:xhelp@example.com» «EMAIL:ada@example.org»", "E-0000 «EMPLOYEE_ID:E-1234»",
		"password=«PASSWORD:hunter2» «GITHUB_TOKEN:ghp_"+random(letters, 36)+"»",
	)
}

func TestBadOptions(t *testing.T) {
	kind := func(name string) Options { return Options{Patterns: map[string]string{name: "x"}} }
	for _, c := range []struct {
		options Options
		says    string
	}{
		{Options{Personal: []string{"name"}}, `unknown kind "name"`},
		{Options{Allow: []string{"a", "a)|(b"}}, "redact.allow[1]"},
		{Options{Patterns: map[string]string{"id": "("}}, `redact.patterns: "id": error parsing`},
		{Options{Patterns: map[string]string{"id": `\d*`}}, "matches empty text"},
		{kind(""), "starts with a letter"},
		{kind("2fa"), "starts with a letter"},
		{kind("employee-id"), "underscores"},
		{kind(strings.Repeat("a", placeholder.MaxKind+1)), "at most 48"},
		{kind("nolog"), "reserved"},
		{kind("password"), "built-in secret"},
		{kind("Credential"), "built-in secret"},
	} {
		if _, err := NewScanner(c.options); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v, want %q", c.options, err, c.says)
		}
	}
}

func TestCleanLeavesAllocateNothing(t *testing.T) {
	s := newScanner(t, Options{})
	if n := testing.AllocsPerRun(10, func() {
		s.ScanField("status", "shipped")
		s.ScanField("created_at", "2024-01-15T10:30:00Z")
		s.ScanField("id", "1647725122227")
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
