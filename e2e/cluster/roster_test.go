package cluster

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph-go/paraph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

func TestAWorkerNeedsARosterOrToBeToldOfNone(t *testing.T) {
	c := newCluster(t)
	c.first.With("PARAPH_APPROVERS=").Run(t, "worker", "graphs").Want(t, 2, "no roster", "PARAPH_APPROVERS=none")
	if _, err := os.Stat(c.first.Path); err == nil {
		t.Error("the refused worker made a home")
	}

	app := paraph.App{Files: []string{c.first.Write(t, "ask.yaml", `{name: ask, start: a, nodes: {a: {gate: {subject: Go on}}}}`)}}
	o := paraph.Options{Home: t.TempDir(), Namespace: namespace, TaskQueue: t.Name()}
	if _, err := paraph.Serve(e2etest.Context(t), c.server.client, app, o); err == nil || !strings.Contains(err.Error(), "paraph.NoRoster") {
		t.Fatalf("a program with no roster got %v", err)
	}
	o.Approvers = paraph.NoRoster
	service, err := paraph.Serve(e2etest.Context(t), c.server.client, app, o)
	e2etest.Must(t, err)
	defer func() { e2etest.Must(t, service.Close()) }()
	c.laptop.Starter(t, "run", "ask", "--no-wait").Want(t, 3)
}

func TestNoneLiftsNoRoster(t *testing.T) {
	c := newCluster(t)
	sam, alice := e2etest.NewPerson(t, "sam"), e2etest.NewPerson(t, "alice")
	roster := "PARAPH_APPROVERS=" + e2etest.NewHome(t).Roster(t, sam, alice)

	w := c.first.With(roster).Worker(t, "graphs")
	request := toGate(t, c.laptop, "strict", "--key", sam.KeyFile)
	w.Stop(t)
	w = c.first.Worker(t, "graphs")
	c.laptop.Starter(t, "approve", request, "--as", "alice").Want(t, 1, "started under a roster")
	w.Stop(t)

	// A home remembers its roster, whether it then hosts a server or serves a cluster.
	h := withPayment(t, e2etest.NewHome(t, "PARAPH_APPROVERS=none"), c.shop)
	h.With(roster).Worker(t, "graphs").Stop(t)
	h.Starter(t, "run", "payment", "--set", "order=x").Want(t, 2, "must be signed")
	h.With(c.where(t)...).Worker(t, "graphs")
	c.laptop.Starter(t, "run", "payment", "--set", "order=x").Want(t, 2, "must be signed")
	c.shop.Want(t, "/pay", 0)
}

// The worker gets the compose file's settings for who gets in, and listens on the published port itself.
func TestTheComposeFilesInboxCanBeReached(t *testing.T) {
	c := newCluster(t)
	_, port, _ := net.SplitHostPort(e2etest.FreeAddress(t))
	var config struct {
		Services map[string]struct {
			Environment map[string]string
			Ports       []struct {
				HostIP    string      `json:"host_ip"`
				Target    json.Number `json:"target"`
				Published string      `json:"published"`
			}
		}
	}
	file := c.laptop.Write(t, "compose.yml", c.laptop.Read(t, filepath.Join(e2etest.Root(t), "docker-compose.temporal.yml")))
	e2etest.NewHome(t, "POSTGRES_PASSWORD=unused", "PARAPH_INBOX_PORT="+port).
		Run(t, e2etest.Need(t, "docker-compose"), "-f", file, "config", "--format", "json").Want(t, 0).JSON(t, &config)
	env, listen := config.Services["worker"].Environment, ""
	for name, service := range config.Services {
		for _, p := range service.Ports {
			if p.HostIP != "127.0.0.1" {
				t.Errorf("%s is published on %q", name, p.HostIP)
			}
			if name == "worker" && env["PARAPH_INBOX_LISTEN"] == ":"+p.Target.String() {
				listen = ":" + p.Published
			}
		}
	}
	h := c.first.With("PARAPH_APPROVERS="+env["PARAPH_APPROVERS"], "PARAPH_INBOX_URL="+env["PARAPH_INBOX_URL"], "PARAPH_INBOX_LISTEN="+listen)
	first := h.Worker(t, "graphs")
	first.Stop(t)
	if w := h.Worker(t, "graphs"); w.Inbox != first.Inbox || !strings.HasPrefix(w.Inbox, "http://127.0.0.1:"+port+"/") {
		t.Fatalf("the link was %q, and is %q", first.Inbox, w.Inbox)
	}

	link := narrate.InboxLink(first.Inbox, toGate(t, c.laptop, "composed"))
	page, _, _ := strings.Cut(link, "?")
	jar, _ := cookiejar.New(nil)
	browser, approval := &http.Client{Jar: jar}, url.Values{"decision": {"approve"}, "by": {"alice"}}
	for _, step := range []struct {
		do   func() (*http.Response, error)
		want string
	}{
		{func() (*http.Response, error) { return browser.PostForm(page, approval) }, "Open the link"},
		{func() (*http.Response, error) { return browser.Get(link) }, "Allow this call"},
		{func() (*http.Response, error) { return browser.PostForm(page, approval) }, "Approved"},
	} {
		answer, err := step.do()
		e2etest.Must(t, err)
		body, err := io.ReadAll(answer.Body)
		_ = answer.Body.Close()
		if err != nil || !strings.Contains(string(body), step.want) {
			t.Fatalf("want %q, got %v and %s", step.want, err, body)
		}
	}
	completes(t, c.laptop, "composed")
}
