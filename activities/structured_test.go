package activities

import (
	"testing"

	"github.com/paraph-go/paraph/internal/ground/record"
)

func TestFindJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": 1.50}`:              `{"a":1.50}`,
		"```json\n{\"a\": 1}\n```": `{"a":1}`,
		"Here [it] is:\n```\ntrue\n```\nAnything else?":        `true`,
		`Here is the result: {"a": [1]}`:                       `{"a":[1]}`,
		`For [EMAIL_0123abcd]: [{"a": 1}].` + "\nThat is all.": `[{"a":1}]`,
		"<think>Is it {\"a\": 0}?</think>\n{\"a\": 1}":         `{"a":1}`,
		"Perhaps {\"a\": 0}.</think>So: {\"a\": 1}":            `{"a":1}`,
		`{"a": "</think> 2"}`:                                  `{"a":"\u003c/think\u003e 2"}`,
		`Either {"a": 1} or {"a": 2}`:                          "",
		`{'a': 1, 'b': {"c": 2}}`:                              "",
		`{"a": {"b": 1}, "c": `:                                "",
		"```\n1\n```\nor\n```\n2\n```":                         "",
		`It would look like {"a": 1}, but I cannot tell.`:      "",
		"I cannot tell.":                                       "",
	} {
		answer, _ := record.AfterThought(text)
		if got, ok := findJSON(answer); string(got) != want || ok != (want != "") {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
