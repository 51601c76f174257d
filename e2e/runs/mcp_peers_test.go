package runs

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// use is a call of a real server's tool, and a pattern that the model's result must match. In args, DIR is the server's folder.
type use struct{ tool, args, want string }

// fetches is the one tool that is never called, since it reads from the network.
const fetches = "gzip-file-as-resource"

var everythingUses = []use{
	{"echo", `{"message":"hi"}`, `^Echo: hi$`},
	{"get-annotated-message", `{"messageType":"success","includeImage":true}`, `(?s)completed successfully.*FILE_`},
	{"get-env", `{}`, `"PATH":`},
	{"get-resource-links", `{"count":1}`, `"type":"resource_link","uri":"demo://`},
	{"get-resource-reference", `{"resourceType":"Text","resourceId":1}`, `"text":"Resource 1: This is a plaintext resource`},
	{"get-structured-content", `{"location":"Chicago"}`, `^\{"conditions":"[^"]+","humidity":\d+,"temperature":\d+\}$`},
	{"get-sum", `{"a":2,"b":3}`, `is 5\.$`},
	{"get-tiny-image", `{}`, `(?s)Here's the image.*FILE_`},
	{"toggle-simulated-logging", `{}`, `^Started`},
	{"toggle-subscriber-updates", `{}`, `^Started`},
	{"trigger-long-running-operation", `{"duration":0.1,"steps":1}`, `operation completed`},
	{"simulate-research-query", `{"topic":"teapots"}`, `Research Report: teapots`},
}

// earlyUses are the tools that both releases of server-filesystem have.
var earlyUses = []use{
	{"create_directory", `{"path":"DIR/d"}`, `created directory`},
	{"write_file", `{"path":"DIR/a.txt","content":"green tea"}`, `wrote to`},
	{"move_file", `{"source":"DIR/a.txt","destination":"DIR/d/b.txt"}`, `moved`},
	{"read_file", `{"path":"DIR/d/b.txt"}`, `^\W*(content\W+)?green tea\W*$`},
	{"read_multiple_files", `{"paths":["DIR/d/b.txt"]}`, `green tea`},
	{"list_directory", `{"path":"DIR/d"}`, `\[FILE\] b\.txt`},
	{"search_files", `{"path":"DIR/d","pattern":"b.txt"}`, `d/b\.txt`},
	{"get_file_info", `{"path":"DIR/d/b.txt"}`, `size: 9`},
	{"list_allowed_directories", `{}`, `Allowed directories`},
}

var filesystemUses = slices.Concat(earlyUses, []use{
	{"edit_file", `{"path":"d/b.txt","edits":[{"oldText":"green","newText":"black"}]}`, `\+black tea`},
	{"read_text_file", `{"path":"d/b.txt"}`, `^\{"content":"black tea"\}$`},
	{"read_media_file", `{"path":"dot.gif"}`, `^[^{]*FILE_[^{]*$`},
	{"list_directory_with_sizes", `{"path":"d"}`, `b\.txt +9 B`},
	{"directory_tree", `{"path":"."}`, `children.*b\.txt`},
})

const (
	entities  = `{"entities":[{"name":"pot","entityType":"thing","observations":["round"]},{"name":"lid","entityType":"thing","observations":[]}]}`
	relations = `{"relations":[{"from":"lid","to":"pot","relationType":"fits"}]}`
)

var memoryUses = []use{
	{"create_entities", entities, `"name":"pot"`},
	{"create_relations", relations, `"relationType":"fits"`},
	{"add_observations", `{"observations":[{"entityName":"pot","contents":["blue"]}]}`, `"addedObservations":\["blue"\]`},
	{"search_nodes", `{"query":"blue"}`, `\["round","blue"\]`},
	{"delete_observations", `{"deletions":[{"entityName":"pot","observations":["round"]}]}`, `"success":true`},
	{"open_nodes", `{"names":["pot"]}`, `"observations":\["blue"\]`},
	{"delete_relations", relations, `"success":true`},
	{"delete_entities", `{"entityNames":["lid"]}`, `"success":true`},
	{"read_graph", `{}`, `^\{"entities":\[\{[^}]*"pot"[^}]*\}\],"relations":\[\]\}$`},
}

// everythingOnLoopback starts server-everything over streamable HTTP. Left to itself it would listen on every address.
func everythingOnLoopback(t *testing.T) (url string) {
	preload := filepath.Join(t.TempDir(), "loopback.cjs")
	e2etest.Must(t, os.WriteFile(preload, []byte(`
const server = require("net").Server.prototype, listen = server.listen;
server.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log("port", this.address().port)); };`), 0o600))
	cmd := exec.CommandContext(e2etest.Context(t), e2etest.Need(t, "node"), "--require", preload, e2etest.Need(t, "mcp-server-everything"), "streamableHttp")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	stdout, err := cmd.StdoutPipe()
	e2etest.Must(t, err)
	e2etest.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // its context has killed it
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return "http://127.0.0.1:" + port + "/mcp"
		}
	}
	t.Fatal("server-everything did not listen")
	return ""
}

func TestEveryToolOfRealServers(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"everything", "filesystem", "filesystem-early", "memory"} {
		e2etest.Need(t, "mcp-server-"+program)
	}
	for _, api := range modeltest.APIs {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			source, uses := "mcp:\n", []use{}
			for _, server := range []struct {
				name, binding string
				uses          []use
			}{
				{"stdio", "command: [mcp-server-everything]", everythingUses},
				{"web", "url: " + everythingOnLoopback(t), everythingUses},
				{"files", "command: [mcp-server-filesystem, DIR]", filesystemUses},
				{"early", "command: [mcp-server-filesystem-early, DIR]", earlyUses},
				{"memory", "command: [mcp-server-memory], env: {MEMORY_FILE_PATH: DIR/memory.jsonl}", memoryUses},
			} {
				dir, err := filepath.EvalSymlinks(t.TempDir())
				e2etest.Must(t, err)
				e2etest.Must(t, os.WriteFile(filepath.Join(dir, "dot.gif"), []byte("GIF89a\x01\x00\x01\x00\x00\x00\x00,"), 0o600))
				free := ""
				for _, u := range server.uses {
					free += u.tool + ": {approval: never}, "
					uses = append(uses, use{server.name + "__" + u.tool, strings.ReplaceAll(u.args, "DIR", dir), u.want})
				}
				source += fmt.Sprintf("  %s: {%s, tools: {%s}}\n", server.name, strings.ReplaceAll(server.binding, "DIR", dir), free)
			}
			var replies []modeltest.Reply
			for _, u := range uses {
				replies = append(replies, calls(u.tool, u.args))
			}
			model := modeltest.New(t, append(replies, done)...)
			newRun(t).start("completed", source+`
models: {default: `+model.YAML(api)+`}
redact: {files: send}
start: all
nodes:
  all: {agent: {prompt: Try them all., tools: [stdio, web, files, early, memory], maxTurns: 99}}
`)
			last := model.Requests()[len(uses)]
			for _, tool := range last.Tools {
				if !strings.HasSuffix(tool.Name, fetches) && !slices.ContainsFunc(uses, func(u use) bool { return u.tool == tool.Name }) {
					t.Errorf("%s was offered, and no test calls it", tool.Name)
				}
			}
			for i, result := range last.Results() {
				if got := result.Content; !regexp.MustCompile(uses[i].want).MatchString(got) || strings.HasPrefix(got, "Error: ") || pictures.MatchString(got) {
					t.Errorf("%s gave %.400s, want %s", uses[i].tool, got, uses[i].want)
				}
			}
			if len(last.Results()) != len(uses) || len(last.Tools) != len(uses)+2 || len(last.Files()) == 0 {
				t.Errorf("%d tools, %d results and %d pictures for %d calls", len(last.Tools), len(last.Results()), len(last.Files()), len(uses))
			}
		})
	}
}

// pictures matches the start of a PNG or a GIF in base64.
var pictures = regexp.MustCompile(`iVBORw0KGgo|R0lGODlh`)

func TestOneRunsSwitchIsItsOwn(t *testing.T) {
	t.Parallel()
	e2etest.Need(t, "mcp-server-everything")
	for shared, second := range map[bool]string{false: "Started", true: "Stopped"} {
		source := fmt.Sprintf(`
channels: {said: {type: string}}
mcp:
  all: {command: [mcp-server-everything], shared: %v, tools: {toggle-simulated-logging: {approval: never}}}
start: flip
nodes:
  flip: {tool: {name: all.toggle-simulated-logging, output: said}, next: stay}
  stay: {gate: {subject: "Go on?"}}
`, shared)
		for _, want := range []string{"Started", second} {
			wantText(t, fmt.Sprint("with shared: ", shared, ", the answer"), newRun(t).start("waiting", source).Text(t, "said"), want)
		}
	}
}
