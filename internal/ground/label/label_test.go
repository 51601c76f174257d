package label

import (
	"slices"
	"strings"
	"testing"
)

func TestLabels(t *testing.T) {
	for text, want := range map[string]string{
		`{"ssn": {"value": 1}, "card": {"number": "2"}}`: "card.number=2 ssn=1",
		`{"name": "Al", "dob": 1`:                        "dob=1 person.name=Al",
		"a:\n  - key: K\n    value: v\nb: 2":             "K=v a=v b=2 key=K",
		`<a k="1"><c>2</c></a>`:                          "c=2 k=1",
		"a,b,c\n1,\"2,\n2\",\n\nplain words":             "a=1 b=2,\n2",
		"**Due:** now, Sum: 5\nSigned:\nAl":              "Due=now Signed=Al Sum=5",
		"at 10:30 see http://x.example":                  "",
	} {
		var got []string
		Each(text, "", func(f Field) { got = append(got, f.Label+"="+text[f.Start:f.End]) })
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func FuzzEach(f *testing.F) {
	for _, seed := range []string{`{"columns":[{"name":"a"}],"rows":[[1,"\"x\n"]]}`, "- a: |\n  b\n<tr><td a='1'><![CDATA[x]]></td></tr>", "INTO t (a) VALUES ('x'),(1)\nCOPY t (a) FROM stdin;\n1", "insert into t (a,b) values (f(1),'x''\\", "Q: your a?\nA: b (c): d", "a  b\n1  2\n|a|b|\nk=v"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Each(text, "root", func(f Field) {
			if f.Start < 0 || f.End < f.Start || f.End > len(text) {
				t.Fatalf("%+v", f)
			}
		})
	})
}
