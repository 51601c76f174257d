package mask

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

var (
	scan       = file.New(address+".pdf", "", []byte("%PDF-1.7\n\xe2\xe3\x00"+digits("a page")))
	scanBase64 = base64.StdEncoding.EncodeToString(scan.Data)
)

func TestAFileIsOnePlaceholderAndComesBackExactly(t *testing.T) {
	r := newRun(t)
	for _, f := range []file.File{
		scan,
		file.New("empty", "", nil),
		file.New("a.csv", "", []byte("\xef\xbb\xbfmail\r\n"+address+"\r\n[EMAIL_0123abcd]")),
		file.New("a.txt", "", file.Spelling{Charset: "utf-16be", BOM: true}.Bytes("é "+token)),
		file.New("a.txt", "text/plain; charset=ISO-8859-1", []byte("caf\xe9 "+address)),
		file.New("excel.csv", "", []byte("Jos\xe9;\x80;"+address)),
		file.New("half a character.txt", "", []byte("\xff\xfea\x00b")),
	} {
		value := jsonv.Encode(map[string][]file.File{"docs": {f}})
		masked := must(In(ctx, r.fresh(), value, Source{}))
		equal(t, f.Name+" masked", kinds(masked), `{"docs":["«FILE»"]}`)
		equal(t, f.Name+" restored", r.restore(masked, Worker), string(value))
		equal(t, f.Name+" without personal data", r.restore(masked, Secrets|Files), string(masked))
		equal(t, f.Name+" for a page", r.restore(masked, Person), string(masked))
	}
}

func TestAFileOfTextKeepsItsSecretsFromAPerson(t *testing.T) {
	r, utf16 := newRun(t), file.Spelling{Charset: "utf-16le", BOM: true}
	masked := must(In(ctx, r.fresh(), file.New("env.txt", "", utf16.Bytes(address+" uses "+token)).JSON(), Source{}))
	equal(t, "the secrets that it holds", must(r.fresh().Inspect(ctx, masked)).Secrets, []string{"GITHUB_TOKEN"})
	equal(t, "its text", kinds(*must(r.fresh().File(ctx, jsonv.Text(masked))).Text), "«EMAIL» uses «GITHUB_TOKEN»")

	opened, _ := file.Parse(json.RawMessage(r.restore(masked, Person|Files)))
	text, spelling, _ := opened.Text()
	equal(t, "what a person opens", kinds(text), address+" uses «GITHUB_TOKEN»")
	equal(t, "its spelling", spelling, utf16)
}

func TestTheBytesOfAFileThatLeftAreMaskedOnTheirWayBack(t *testing.T) {
	b := newRun(t).fresh()
	masked := must(In(ctx, b, scan.JSON(), Source{}))
	uri := must(Out(ctx, b, "data:;base64,"+jsonv.Text(masked), Worker))
	equal(t, "the file inside a text", uri, "data:;base64,"+scanBase64)
	equal(t, "its echo", kinds(must(In(ctx, b, uri, Source{}))), "data:;base64,«FILE»")
}

func TestANoLogFileStaysHiddenWhenItIsEchoed(t *testing.T) {
	r := newRun(t)
	hidden := must(In(ctx, r.fresh(), scan.JSON(), Source{Hide: placeholder.NoLog}))
	renamed := scan
	renamed.Name = "copy.pdf"
	echo := must(In(ctx, r.with(Config{NoLog: true}), jsonv.Encode([]any{renamed, scan.Type}), Source{}))
	equal(t, "the echo", kinds(echo), `["«HIDDEN»","application/pdf"]`)

	both := string(hidden) + string(echo)
	equal(t, "the files that a person finds", len(must(r.fresh().Files(ctx, both, Person))), 0)
	equal(t, "the files that a program finds", len(must(r.fresh().Files(ctx, both, Worker))), 2)
	lacks(t, "what a person sees", r.restore(echo, Person|Files), scanBase64)
}

func TestOnlyAFilesShapeIsAFile(t *testing.T) {
	r := newRun(t)
	for _, value := range []string{`{"base64":"aGk="}`, `{"base64":"not base64","name":"a"}`, `{"base64":"aGk=","name":"a","size":2}`} {
		if masked := string(must(In(ctx, r.fresh(), raw(value), Source{}))); strings.Contains(masked, placeholder.File) {
			t.Errorf("%s became %s", value, masked)
		}
	}
}

func TestTextThatIsNotUTF8IsStillMasked(t *testing.T) {
	b := newRun(t).fresh()
	masked := must(In(ctx, b, file.File{Name: "env", Data: []byte("# caf\xe9\nuses " + token)}.JSON(), Source{}))
	equal(t, "its text", kinds(*must(b.File(ctx, jsonv.Text(masked))).Text), "# café\nuses «GITHUB_TOKEN»")
}

func TestAnEchoOfAFilesBase64IsMaskedAsWhatItHolds(t *testing.T) {
	for text, want := range map[string]string{"uses " + token: "«SECRET»", "the diagnosis is grave": "«HIDDEN»"} {
		r, f := newRun(t), file.New("a.txt", "", []byte(text))
		masked := must(In(ctx, r.fresh(), f.JSON(), Source{Hide: placeholder.NoLog}))
		b := r.with(Config{NoLog: true})
		must(Out(ctx, b, masked, Worker))
		equal(t, "the echo", kinds(must(In(ctx, b, base64.StdEncoding.EncodeToString(f.Data), Source{}))), want)
	}
}

func TestAFileInAnotherShapeIsMaskedToo(t *testing.T) {
	r, encoded := newRun(t), base64.StdEncoding.EncodeToString([]byte(strings.Repeat(string(scan.Data), 3)))
	value := jsonv.Encode(map[string]any{"size": 3, "uri": "data:application/pdf;base64," + encoded + " (signed)"})
	masked := must(In(ctx, r.fresh(), value, Source{}))
	equal(t, "masked", kinds(masked), `{"size":3,"uri":"data:application/pdf;base64,«FILE» (signed)"}`)
	equal(t, "restored", r.restore(masked, Worker), string(value))
}
