package modeltest

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":""}`
	)
	for _, c := range []struct {
		messages []string
		want     string
	}{
		{[]string{user, call, result, user}, ""},
		{nil, "messages is empty"},
		{[]string{user, call}, "unanswered"},
		{[]string{user, call, user, result}, "unanswered"},
		{[]string{user, call, result, result}, "no open tool call"},
		{[]string{user, call, result, call, result}, "duplicate"},
		{[]string{user, strings.Replace(call, `"{}"`, `"{"`, 1), result}, "not JSON"},
		{[]string{user, strings.Replace(call, `"f"`, `"a.f"`, 1), result}, "name"},
	} {
		var r Request
		if err := json.Unmarshal([]byte(`{"model":"m","messages":[`+strings.Join(c.messages, ",")+`]}`), &r); err != nil {
			t.Fatal(err)
		}
		if err := r.validate(); (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", c.messages, err, c.want)
		}
	}
}
