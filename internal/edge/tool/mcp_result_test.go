package tool_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// answering is a server with a session, which gives calls this status and this member of a JSON-RPC response.
// Its address lacks the slash that it wants, and its list has entries that an SDK cannot read.
func answering(t *testing.T, status int, member string) tool.Server {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			ID     json.RawMessage
			Method string
		}
		if r.URL.Path != "/mcp/" {
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
			return
		} else if json.NewDecoder(r.Body).Decode(&req) != nil || req.ID == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Mcp-Session-Id", "s")
		answer := map[string]string{
			"initialize": `"result":{"protocolVersion":"2025-03-26","capabilities":{},"serverInfo":{"name":"s","version":"1"}}`,
			"tools/list": `"result":{"tools":[null,{"name":"odd","description":1,"annotations":[]},{"name":"t","inputSchema":null}]}`,
			"ping":       `"error":{"code":-32601,"message":"no pings"}`,
		}[req.Method]
		if answer == "" {
			w.WriteHeader(status)
		}
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, req.ID, cmp.Or(answer, member))
	})
	return forRun(graph.MCP{URL: "${SHOP}/mcp"})
}

func TestMCPResults(t *testing.T) {
	expand := strings.NewReplacer(
		"IMAGE", `{"type":"image","mimeType":"image/gif","data":"R0lGODlhAQABAAAAACw="}`,
		"BYTES", "R0lGODlhAQABAAAAACw=",
		"GIF", `{"base64":"R0lGODlhAQABAAAAACw=","name":"file.gif","type":"image/gif"}`,
		"HELLO", `{"type":"text","text":"Hello"}`,
		"TXT", `{"base64":"SGVsbG8=","name":"file","type":"text/plain"}`,
	).Replace
	// An empty model is the same as graph, and an empty file is not tried.
	for _, c := range []struct{ result, graph, model, file string }{
		{`"content":[HELLO],"structuredContent":{"n":9007199254740993}`, `{"n":9007199254740993}`, `{"content":"Hello","structuredContent":{"n":9007199254740993}}`, "TXT"},
		{`"content":[{"type":"text","text":"{\n \"b\": 1, \"a\": 2}"}],"structuredContent":{"a":2,"b":1}`, `{"a":2,"b":1}`, "", ""},
		{`"content":[HELLO],"structuredContent":{"content":"Hello"}`, `{"content":"Hello"}`, "", "TXT"},
		{`"content":[],"structuredContent":{}`, `{}`, "", `{"base64":"e30=","name":"file","type":"application/json"}`},
		{`"content":[HELLO,HELLO]`, "Hello\nHello", "", ""},
		{`"toolResult":3`, `3`, "", ""},
		{`"content":[IMAGE]`, "GIF", "", "GIF"},
		{`"content":[HELLO,IMAGE]`, `["Hello",GIF]`, "", "GIF"},
		{`"content":[IMAGE],"structuredContent":{"content":[IMAGE]}`, "GIF", "", "GIF"},
		{`"content":[IMAGE],"structuredContent":{"w":1}`, `{"w":1}`, `{"content":GIF,"structuredContent":{"w":1}}`, "GIF"},
		{`"content":[IMAGE],"structuredContent":{"src":"data:image/gif;base64,BYTES","w":1}`, `{"src":GIF,"w":1}`, "", "GIF"},
		{`"content":[{"type":"text","text":"{\"png\":\"BYTES\"}"},{"type":"text","text":"See BYTES."},IMAGE]`, `[{"png":GIF},"See (the file's bytes).",GIF]`, "", ""},
		{`"content":[{"type":"audio","mimeType":"audio/wav","data":"_w"}]`, `{"base64":"/w==","name":"file","type":"audio/wav"}`, "", ""},
		{`"content":[{"type":"image","mimeType":"image/png","data":"?"}]`, "(a file that was left out, as its base64 is damaged)", "", ""},
		{`"content":[{"type":"resource","resource":{"uri":"file:///a/my%20b.zip","mimeType":"application/zip","blob":"AA=="}}]`, `{"base64":"AA==","name":"my b.zip","type":"application/zip"}`, "", ""},
		{`"content":[{"type":"resource","resource":{"uri":"x://a/b.md","text":"Hello"}}]`, `{"text":"Hello","uri":"x://a/b.md"}`, "", `{"base64":"SGVsbG8=","name":"b.md","type":"text/markdown"}`},
		{`"content":[HELLO,{"type":"resource_link","uri":"x://a","name":"a","_meta":{}}]`, `["Hello",{"name":"a","type":"resource_link","uri":"x://a"}]`, "", ""},
		{`"isError":true,"content":[HELLO,IMAGE]`, `["Hello","(a file of 14 bytes)"]`, "", `["Hello","(a file of 14 bytes)"]`},
	} {
		server, pool := answering(t, http.StatusOK, expand(`"result":{`+c.result+`}`)), newPool(t)
		for _, try := range []struct {
			call tool.Call
			want string
		}{{tool.Call{}, c.graph}, {tool.Call{ForModel: true}, cmp.Or(c.model, c.graph)}, {tool.Call{File: true}, c.file}} {
			if got, _ := pool.Call(t.Context(), server, "t", try.call); try.want != "" {
				wantResult(t, got, expand(try.want), strings.Contains(c.result, "isError"))
			}
		}
	}
	two := answering(t, http.StatusOK, expand(`"result":{"content":[IMAGE,{"type":"audio","mimeType":"audio/wav","data":"AA=="}]}`))
	if got, _ := newPool(t).Call(t.Context(), two, "t", tool.Call{File: true}); !got.Lost || !strings.Contains(jsonv.Text(got.Value), "2 files") {
		t.Errorf("two files for one channel: %s", show(got))
	}
}

func TestMCPFailures(t *testing.T) {
	for _, c := range []struct {
		status, code int
		end          tool.End
		again        bool
	}{
		{200, -32602, tool.Answered, false}, {200, -32603, tool.Answered, false}, {200, -32001, tool.Unknown, true},
		{400, -32602, tool.Answered, false}, {403, 1, tool.Answered, false}, {429, 1, tool.Answered, true},
		{303, 1, tool.Unknown, false}, {500, -32603, tool.Unknown, true}, {501, -32603, tool.Unknown, true}, {504, 1, tool.Unknown, true},
	} {
		server, pool := answering(t, c.status, fmt.Sprintf(`"error":{"code":%d,"message":"no"}`, c.code)), newPool(t)
		got, first := pool.Call(t.Context(), server, "t", tool.Call{})
		if got.End != c.end || !got.Failed || got.Again != c.again {
			t.Errorf("%+v: got %s", c, show(got))
		}
		if _, second := pool.Call(t.Context(), server, "t", tool.Call{}); (c.again || c.status == 200) && second != first {
			t.Errorf("%+v cost the run its session", c)
		}
	}
}

func TestMCPListOutlastsOddEntries(t *testing.T) {
	server := answering(t, 0, "")
	if tools, err := newPool(t).List(t.Context(), server, false); err != nil || len(tools) != 2 || tools[1].Name != "t" || tools[1].Input != nil {
		t.Errorf("got %s, %v", tools, err)
	}
}
