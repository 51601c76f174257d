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
	person     = Reveal{Personal: true, Literal: true}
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
		masked := must(r.fresh().Mask(ctx, value))
		equal(t, f.Name+" masked", kinds(masked), `{"docs":["«FILE»"]}`)
		equal(t, f.Name+" restored", r.restore(masked, everything), string(value))
		equal(t, f.Name+" without personal data", r.restore(masked, Reveal{Secrets: true}.WithFiles()), string(masked))
		equal(t, f.Name+" for a page", r.restore(masked, person), string(masked))
	}
}

func TestAFileOfTextKeepsItsSecretsFromAPerson(t *testing.T) {
	r, utf16 := newRun(t), file.Spelling{Charset: "utf-16le", BOM: true}
	masked := must(r.fresh().Mask(ctx, file.New("env.txt", "", utf16.Bytes(address+" uses "+token)).JSON()))
	equal(t, "the secrets that it holds", must(r.fresh().Inspect(ctx, masked)).Secrets, []string{"GITHUB_TOKEN"})
	equal(t, "its text", kinds(*must(r.fresh().File(ctx, jsonv.Text(masked))).Text), "«EMAIL» uses «GITHUB_TOKEN»")

	opened, _ := file.Parse(json.RawMessage(r.restore(masked, person.WithFiles())))
	text, spelling, _ := opened.Text()
	equal(t, "what a person opens", kinds(text), address+" uses «GITHUB_TOKEN»")
	equal(t, "its spelling", spelling, utf16)
}

func TestTheBytesOfAFileThatLeftAreMaskedOnTheirWayBack(t *testing.T) {
	b := newRun(t).fresh()
	masked := must(b.Mask(ctx, scan.JSON()))
	uri := must(b.RestoreText(ctx, "data:;base64,"+jsonv.Text(masked), everything))
	equal(t, "the file inside a text", uri, "data:;base64,"+scanBase64)
	equal(t, "its echo", kinds(must(b.MaskText(ctx, uri))), "data:;base64,«FILE»")
}

func TestANoLogFileStaysHiddenWhenItIsEchoed(t *testing.T) {
	r := newRun(t)
	hidden := first(r.fresh().Hide(ctx, placeholder.NoLog, "", scan.JSON(), Outside))
	renamed := scan
	renamed.Name = "copy.pdf"
	echo := must(r.with(Config{NoLog: true}).Mask(ctx, jsonv.Encode([]any{renamed, scan.Type})))
	equal(t, "the echo", kinds(echo), `["«HIDDEN»","application/pdf"]`)

	both := string(hidden) + string(echo)
	equal(t, "the files that a person finds", len(must(r.fresh().Files(ctx, both, person))), 0)
	equal(t, "the files that a program finds", len(must(r.fresh().Files(ctx, both, everything))), 2)
	lacks(t, "what a person sees", r.restore(echo, person.WithFiles()), scanBase64)
}

func TestOnlyAFilesShapeIsAFile(t *testing.T) {
	r := newRun(t)
	for _, value := range []string{`{"base64":"aGk="}`, `{"base64":"not base64","name":"a"}`, `{"base64":"aGk=","name":"a","size":2}`} {
		if masked := string(must(r.fresh().Mask(ctx, raw(value)))); strings.Contains(masked, placeholder.File) {
			t.Errorf("%s became %s", value, masked)
		}
	}
}

func TestTextThatIsNotUTF8IsStillMasked(t *testing.T) {
	b := newRun(t).fresh()
	masked := must(b.Mask(ctx, file.File{Name: "env", Data: []byte("# Jos\xe9\nuses " + token)}.JSON()))
	equal(t, "its text", kinds(*must(b.File(ctx, jsonv.Text(masked))).Text), "# José\nuses «GITHUB_TOKEN»")
}

func TestAnEchoOfAFilesBase64IsMaskedAsWhatItHolds(t *testing.T) {
	for text, want := range map[string]string{"uses " + token: "«SECRET»", "the diagnosis is grave": "«HIDDEN»"} {
		r, f := newRun(t), file.New("a.txt", "", []byte(text))
		masked := first(r.fresh().Hide(ctx, placeholder.NoLog, "", f.JSON(), Outside))
		b := r.with(Config{NoLog: true})
		must(b.Restore(ctx, masked, everything))
		equal(t, "the echo", kinds(must(b.MaskText(ctx, base64.StdEncoding.EncodeToString(f.Data)))), want)
	}
}

func TestAFileInAnotherShapeIsMaskedToo(t *testing.T) {
	r, encoded := newRun(t), base64.StdEncoding.EncodeToString([]byte(strings.Repeat(string(scan.Data), 3)))
	value := jsonv.Encode(map[string]any{"size": 3, "uri": "data:application/pdf;base64," + encoded + " (signed)"})
	masked := must(r.fresh().Mask(ctx, value))
	equal(t, "masked", kinds(masked), `{"size":3,"uri":"data:application/pdf;base64,«FILE» (signed)"}`)
	equal(t, "restored", r.restore(masked, everything), string(value))
}
