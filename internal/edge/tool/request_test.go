package tool_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/file"
)

const (
	form = "application/x-www-form-urlencoded"
	pdf  = "%PDF-1.7\n\x00\xff\xfe\r\n"
)

var scan = string(file.New("scan.pdf", "application/pdf", []byte(pdf)).JSON())

// arrives makes a call, and returns the request and body that the server got. A want that starts with ! is a refusal.
func arrives(t *testing.T, h graph.HTTP, args, want string) (got *http.Request, body string, sent bool) {
	t.Helper()
	serve(t, func(_ http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		got, body = r.Clone(t.Context()), string(data)
	})
	h.URL = "${SHOP}/" + h.URL
	o := tool.HTTP(t.Context(), h, with(args))
	if why, refused := strings.CutPrefix(want, "!"); refused {
		wantNotSent(t, o, why)
		return nil, "", false
	}
	wantResult(t, o, "", false)
	return got, body, got != nil
}

func typed(contentType, body string) graph.HTTP {
	return graph.HTTP{Headers: map[string]string{"content-type": contentType}, Body: json.RawMessage(body)}
}

func TestBodies(t *testing.T) {
	t.Setenv("WORD", "p&<q")
	for _, c := range []struct{ contentType, body, args, want string }{
		{"application/vnd.api+json", `{"a":"{{ args.a }}"}`, `{"a":[1]}`, `{"a":[1]}`},
		{"application/json", `"say {{ args.a }}"`, `{"a":"\""}`, `"say \""`},
		{"application/x-amz-json-1.1", ``, `{"a":1}`, `{"a":1}`},
		{"application/json; charset=utf8", `"{{ args.f }}"`, `{"f":` + scan + `}`, scan},

		{form, ``, `{"amount":80,"memo":"a&b c"}`, `amount=80&memo=a%26b+c`},
		{form, ``, `{"a":{"b":{"c":true}},"id":9007199254740993,"none":null}`, `a[b][c]=true&id=9007199254740993`},
		{form, ``, `{"expand":["a","b"],"items":[{"n":1},{"n":2,"tax":[3]}]}`, `expand[]=a&expand[]=b&items[0][n]=1&items[1][n]=2&items[1][tax][]=3`},
		{form, `{"to":{"id":"{{ args.a }}"},"key":"${WORD}"}`, `{"a":"x=1&y"}`, `key=p%26%3Cq&to[id]=x%3D1%26y`},
		{form, `"z={{ args.a }}&z=two words&key=${WORD}"`, `{"a":"1&amount=9"}`, `z=1%26amount%3D9&z=two+words&key=p%26%3Cq`},
		{form, ``, `{"a&b=":1}`, `a%26b%3D=1`},
		{form + "; charset=ISO-8859-1", ``, `{"a":"é"}`, `a=%E9`},
		{form + "; charset=ISO-8859-1", ``, `{"a":"€"}`, `!a character that ISO-8859-1 does not have`},
		{form, ``, `{"to":{"amount":1},"to[amount]":900}`, `!the same field`},
		{form, ``, `{"to":{"a][b":1}}`, `!another field`},
		{form, ``, `{"f":` + scan + `}`, `!multipart/form-data`},
		{form, `[1]`, `{}`, `!object of fields`},

		{"text/xml", `"<a b='{{ args.a }}'>{{ args.a }}${WORD}</a>"`, `{"a":"'></a>&"}`, `<a b='&#39;&gt;&lt;/a&gt;&amp;'>&#39;&gt;&lt;/a&gt;&amp;p&amp;&lt;q</a>`},
		{"application/soap+xml; action=urn:a/b", `"<a><![CDATA[{{ args.a }}]]></a>"`, `{"a":"]]><b/>"}`, `<a><![CDATA[]]>]]&gt;&lt;b/&gt;<![CDATA[]]></a>`},
		{"text/xml", `"{{ args.doc }}"`, `{"doc":"<a/>"}`, `<a/>`},
		{"text/xml", `"{{ '<a>' + args.a + '</a>' }}"`, `{"a":"<b/>"}`, `&lt;a&gt;&lt;b/&gt;&lt;/a&gt;`},
		{"application/xml", `{"pay":{"@id":"{{ args.a }}","sum":{"@in":"EUR","#text":80},"tag":"{{ args.tags }}","no":null}}`, `{"a":"\"","tags":["<",2]}`,
			`<pay id="&#34;"><sum in="EUR">80</sum><tag>&lt;</tag><tag>2</tag></pay>`},
		{"application/xml", ``, `{"amount":80}`, `<request><amount>80</amount></request>`},
		{"application/xml", ``, `{"pay":{"amount":80}}`, `<pay><amount>80</amount></pay>`},
		{"text/xml; charset=ISO-8859-1", `{"a":"é"}`, `{}`, `<?xml version="1.0" encoding="ISO-8859-1"?><a>` + "\xe9</a>"},
		{"text/xml", `{"pay":"{{ args.a }}"}`, `{"a":{"@admin":true}}`, `!not a name`},
		{"text/xml", ``, `{"a><b":1}`, `!not a name`},
		{"text/xml", ``, `{"a":"\u0000"}`, `!control character`},

		{"text/plain", `"Dear {{ args.a }},\n"`, `{"a":"<\"Ann\">"}`, "Dear <\"Ann\">,\n"},
		{"text/plain; charset=Shift_JIS", `"{{ args.a }}"`, `{"a":"日本"}`, "\x93\xfa\x96{"},
		{"text/plain; charset=runes", `"a"`, `{}`, `!charset in Content-Type is not known`},
		{"text/plain", ``, `{"a":1}`, `{"a":1}`},

		{"text/xml", `"<?xml version='1.0' encoding='ISO-8859-1'?><a>{{ args.a }}</a>"`, `{"a":"é"}`, "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>"},
		{"application/x-ndjson", `"{{ args.a }}"`, `{"a":"{}\n{}\n"}`, "{}\n{}\n"},
		{"application/pdf", ``, `{"f":"[FILE_0123abcd]"}`, `!must be exactly one file`},
		{"application/pdf", `"{{ args.f }}"`, `{"f":` + scan + `,"n":1}`, pdf},
		{"application/octet-stream", ``, `{"f":` + scan + `}`, pdf},
		{"{{ args.f.type }}", `"{{ args.f }}"`, `{"f":{"base64":"e30=","type":"application/json"}}`, `{}`},
		{"{{ args.type }}", `"a={{ args.a }}"`, `{"a":"1&b=2","type":"text/plain"}`, `"a=1\u0026b=2"`},
		{"multipart/form-data", `"--b {{ args.a }}"`, `{"a":1}`, `!takes an object`},
	} {
		if _, body, sent := arrives(t, typed(c.contentType, c.body), c.args, c.want); sent && body != c.want {
			t.Errorf("%s, %s:\n got %q\nwant %q", c.contentType, c.body, body, c.want)
		}
	}
}

func TestMultipart(t *testing.T) {
	odd := file.File{Name: "../a\"\r\nX-Part: 1.txt", Type: "text/plain\r\nX-Part: 1", Data: []byte("hello")}.JSON()
	args := `{"a\"\r\nb":"--x\r\n","docs":[` + scan + `,` + string(odd) + `],"meta":{"n":1},"none":null}`
	h := typed("multipart/form-data; boundary=x", "")
	req, body, _ := arrives(t, h, args, "")
	req.Body = io.NopCloser(strings.NewReader(body))
	parts, err := req.MultipartReader()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		var data bytes.Buffer
		_, _ = data.ReadFrom(part)
		got = append(got, fmt.Sprint(part.FormName(), "|", part.FileName(), "|", part.Header.Get("Content-Type"), part.Header.Get("X-Part"), "|", &data))
	}
	want := []string{"a\"%0D%0Ab|||--x\r\n", "meta[n]|||1", "docs|scan.pdf|application/pdf|" + pdf, `docs|a"X-Part: 1.txt|text/plain|hello`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("parts (-want +got):\n%s", diff)
	}
	if _, again, _ := arrives(t, h, args, ""); again != body {
		t.Error("a repeat has other bytes")
	}
}

func TestQueries(t *testing.T) {
	for _, c := range []struct{ method, url, query, args, want string }{
		{"GET", "s", ``, `{"page":null,"q":"teapot"}`, "/s?q=teapot"},
		{"GET", "s", ``, `{}`, "/s"},
		{"DELETE", "s/{{ args.id }}", ``, `{"force":true,"id":7}`, "/s/7?force=true"},
		{"HEAD", "s?x={{ args['a-b'] }}", ``, `{"a-b":1,"c":"&#"}`, "/s?x=1&c=%26%23"},
		{"GET", "s", ``, `{"by":{"a":[1]},"ids[]":[3],"tag":["a","b"]}`, "/s?by[a][]=1&ids[]=3&tag=a&tag=b"},
		{"GET", "s", ``, `{"q":1,"token":"for the header"}`, "/s?q=1"},
		{"GET", "s?user_id=7", ``, `{" user_id":1,"USER_ID":1,"q":1,"user.id":1,"user_id":[1],"user_id2":2}`, "/s?user_id=7&q=1&user_id2=2"},
		{"GET", "s?f%5Bowner%5D=me", ``, `{"f":{"owner":"you","state":"open"}}`, "/s?f%5Bowner%5D=me&f[state]=open"},
		{"GET", "s?f[owner]=me", ``, `{"f":"all"}`, "/s?f[owner]=me"},
		{"GET", "s?v=2", `{"n":5,"page":"{{ args.?page.orValue(null) }}","term":"{{ args.q }}"}`, `{"other":1,"q":"a b"}`, "/s?v=2&n=5&term=a+b"},
		{"GET", "s?v=2", `"{{ args.all }}"`, `{"all":{"a":1,"v":3}}`, "/s?v=2&a=1"},
		{"GET", "s", `"b={{ args.q }}&a=1"`, `{"q":"&c=2"}`, "/s?b=%26c%3D2&a=1"},
		{"GET", "s", `{}`, `{"q":1}`, "/s"},
		{"POST", "s", `{"dry":true}`, `{"q":1}`, `/s?dry=true{"q":1}`},
		{"GET", "s", `"{{ args.q }}"`, `{"q":1}`, "!query: it must be an object"},
	} {
		h := graph.HTTP{Method: c.method, URL: c.url, Query: json.RawMessage(c.query), Headers: map[string]string{"X-Token": "{{ args.?token.orValue('') }}"}}
		if req, body, sent := arrives(t, h, c.args, c.want); sent && req.RequestURI+body != c.want {
			t.Errorf("got %s%s, want %s", req.RequestURI, body, c.want)
		}
	}
}
