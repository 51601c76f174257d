package runs

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// An entry is how an agent's configuration names an MCP server.
type entry struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// payer is a model that finds a customer, pays them, and waits when it is told to.
func payer(told chan<- string) func(modeltest.Request) modeltest.Reply {
	email, request := regexp.MustCompile(`\[EMAIL_\w+\]`), regexp.MustCompile(`request is ([\w.:~-]+)`)
	return func(req modeltest.Request) modeltest.Reply {
		call := func(tool, args string) modeltest.Reply {
			for _, offered := range req.Tools { // some frameworks put the server's name first
				if strings.HasSuffix(offered.Name, tool) {
					return modeltest.Reply{Calls: []modeltest.Call{{Name: offered.Name, Args: args}}}
				}
			}
			return modeltest.Reply{Text: "There is no tool " + tool}
		}
		switch last := req.Messages[len(req.Messages)-1]; {
		case last.Role == "user":
			return call("find", "{}")
		case strings.Contains(last.Content, "paraph_wait"):
			id := request.FindStringSubmatch(last.Content)[1]
			told <- id
			return call("paraph_wait", `{"request": "`+id+`"}`)
		case email.MatchString(last.Content):
			return call("pay", `{"to": "`+email.FindString(last.Content)+`"}`)
		default:
			return modeltest.Reply{Text: "It said: " + last.Content}
		}
	}
}

// The agents run at once, because each waits out the default hold.
func TestOtherFrameworksAgentsOutlastAHold(t *testing.T) {
	t.Parallel()
	type agent struct {
		*run
		framework string
		overHTTP  bool
		told      chan string
		process   *e2etest.Process
	}
	s := unserved(t)
	s.Clients(t, "mcp")
	var agents []agent
	var files []string
	for _, framework := range []string{"sdk", "sdk2026", "agents", "langgraph"} {
		for _, overHTTP := range []bool{false, true} {
			a := agent{run: s.newRun(t), framework: framework, overHTTP: overHTTP, told: make(chan string, 10)}
			// Over HTTP, not every client says that it has closed.
			agents, files = append(agents, a), append(files, a.gateway("idle: 20s"))
		}
	}
	s.host(t, files...)
	api := s.Token(t, s.worker, "bot")
	for i, a := range agents {
		server := entry{Command: e2etest.Binary(t, "starter"), Args: []string{"mcp", a.id}, Env: map[string]string{"PARAPH_HOME": s.Path}}
		if a.overHTTP {
			server = entry{URL: api.Base + "/mcp/" + a.id, Headers: map[string]string{"Authorization": "Bearer " + api.Token}}
		}
		agents[i].process = s.Start(t, "node", "agent.mjs", a.framework, modeltest.NewFunc(t, payer(a.told)).URL, string(must(json.Marshal(server))))
	}
	for _, a := range agents {
		e2etest.Eventually(t, a.framework+" to be told to wait", func() bool { return len(a.told) > 0 || a.process.Exited() })
		if a.process.Exited() {
			t.Fatalf("%s: %v", a.framework, a.process.Wait(t))
		}
		a.tools.Want(t, "/pay", 0)
		a.Starter(t, "approve", <-a.told, "--as", "alice").Want(t, 0)
	}
	for _, a := range agents {
		a.process.Wait(t).Want(t, 0, "It said:", "ok")
		wantText(t, a.framework+"'s payment", a.tools.Want(t, "/pay", 1)[0].Body, "ann@example.com")
		a.id = a.runsOf(a.id)[0].Run
		a.Await(t, a.id, "the seal", func(v e2etest.View) bool { return v.Sealed })
		a.resume("completed")
	}
}
