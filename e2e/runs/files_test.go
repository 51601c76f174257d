package runs

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

// pdf is 60 KB that no decoding would leave whole.
func pdf() []byte {
	data := make([]byte, 60_000)
	_, _ = rand.Read(data) // never fails
	return append([]byte("%PDF-1.7\n"), data...)
}

func (r *run) serve(path, mediaType string, data []byte) {
	r.tools.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		_, _ = w.Write(data)
	})
}

// wantUnrecorded looks for a value wherever a run is written down or told.
func (r *run) wantUnrecorded(value string) {
	r.t.Helper()
	var history []byte
	for _, event := range r.worker.History(r.t, r.id) {
		history, _ = proto.MarshalOptions{}.MarshalAppend(history, event)
	}
	if strings.Contains(string(history)+r.Read(r.t, r.export())+r.worker.Stderr(), value) {
		r.t.Errorf("%.40s is in the history, the capsule or the log", value)
	}
}

func startOf(data []byte) string { return base64.StdEncoding.EncodeToString(data[:90]) }

var fileName = regexp.MustCompile(`\[FILE_[0-9a-f]+\]`)

func TestAFileGoesFromToolToToolWithItsBytes(t *testing.T) {
	t.Parallel()
	r, data := newRun(t), pdf()
	r.serve("/scan", "application/pdf", data)
	v := r.start("waiting", `
channels: {scan: {type: file}, copy: {type: file}}
tools:
  scan:  {http: {method: GET, url: TOOLS/scan}, approval: never}
  store: {http: {url: TOOLS/store}, editable: [note]}
  blind: {http: {url: TOOLS/blind}, approval: never, reveal: []}
start: get
nodes:
  get:   {tool: {name: scan, output: scan}, next: build}
  build: {set: {copy: {name: "copy of {{ scan.name }}", type: "{{ scan.type }}", base64: "{{ scan.base64 }}"}}, next: peek}
  peek:  {tool: {name: blind, args: {doc: "{{ scan }}"}}, next: put}
  put:   {tool: {name: store, args: {doc: "{{ copy }}", note: first}}}
`)
	asked := r.Starter(t, "pending", r.id).Want(t, 0, "application/pdf, 60 KB").Stdout
	id := fileName.FindString(asked)
	if strings.Contains(asked, startOf(data)) {
		t.Error("the request shows the file's bytes")
	}
	r.Starter(t, "file", r.id, id, "-o", r.id+".pdf").Want(t, 0)
	r.Starter(t, "file", r.id, id, "-o", r.id+".pdf").Want(t, 2, "exists")
	if r.Read(t, r.id+".pdf") != string(data) {
		t.Error("the approver opens other bytes")
	}
	r.Starter(t, "approve", v.Request(t).ID, "--as", "alice", "--args", fmt.Sprintf(`{"doc": %q, "note": "second"}`, id)).Want(t, 0)
	result, _ := file.Parse(r.resume("completed").Channels["scan"])

	var stored struct{ Doc file.File }
	e2etest.Must(t, json.Unmarshal([]byte(r.tools.Want(t, "/store", 1)[0].Body), &stored))
	if !bytes.Equal(stored.Doc.Data, data) || !bytes.Equal(result.Data, data) || !strings.HasPrefix(stored.Doc.Name, "copy of ") {
		t.Errorf("the tool got %d bytes named %q, and the result has %d, of %d", len(stored.Doc.Data), stored.Doc.Name, len(result.Data), len(data))
	}
	wantText(t, "what a tool that reveals nothing got", r.tools.Want(t, "/blind", 1)[0].Body, "[FILE_")
	r.wantUnrecorded(startOf(data))
}

func TestAModelSeesAReturnedFileOnlyIfTheGraphSendsFiles(t *testing.T) {
	t.Parallel()
	for redact, want := range map[string]int{"{}": 0, "{files: send}": 1} {
		t.Run(redact, func(t *testing.T) {
			r, data := newRun(t), pdf()
			r.serve("/scan", "application/octet-stream", data)
			r.model = modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
				switch q.Index {
				case 0:
					return calls("scan", "{}")
				case 1:
					return calls("store", fmt.Sprintf(`{"content": %q}`, fileName.FindString(q.Results()[0].Content)))
				}
				return done
			})
			r.start("completed", `
redact: `+redact+`
tools:
  scan:  {http: {method: GET, url: TOOLS/scan}, approval: never}
  store: {http: {url: TOOLS/store}, approval: never, input: {type: object, properties: {content: {type: string}}}}
start: assistant
nodes: {assistant: {agent: {prompt: Go., tools: [scan, store]}}}`)
			wantText(t, "the tool's arguments", r.tools.Want(t, "/store", 1)[0].Body, `"content":"`+base64.StdEncoding.EncodeToString(data))
			last := r.model.Requests()[2]
			if files := last.Files(); len(files) != want || bytes.Count(last.Body, []byte(startOf(data))) != want || want == 1 && !bytes.Equal(files[0].Data, data) {
				t.Errorf("the model got %d files, want %d", len(files), want)
			}
			r.wantUnrecorded(startOf(data))
		})
	}
}

func TestAFileOfTextIsMaskedAsText(t *testing.T) {
	t.Parallel()
	r, password := newRun(t), rand.Text()+"9"
	data := file.Spelling{Charset: "utf-16le", BOM: true}.Bytes("owner: ada@example.com\r\npassword: " + password)
	r.model = modeltest.NewFunc(t, func(q modeltest.Request) modeltest.Reply {
		if q.Index == 0 {
			return calls("store", fmt.Sprintf(`{"doc": %q}`, fileName.FindString(q.Last().Content)))
		}
		return done
	})
	r.start("completed", `
channels: {notes: {type: file}}
tools: {store: {http: {url: TOOLS/store}, approval: never}}
start: assistant
nodes: {assistant: {agent: {prompt: "Keep {{ notes }}", tools: [store]}}}`, "--set", "notes=@"+r.Write(t, r.id+".txt", string(data)))
	last := r.model.Requests()[1]
	wantText(t, "the prompt", last.Messages[0].Content, "owner: [EMAIL_", "password: [PASSWORD_")
	wantText(t, "the model's attempt to pass the secret on", last.Last().Content, "PASSWORD")
	r.tools.Want(t, "/store", 0)
	r.wantUnrecorded("ada@example.com")
}

func TestANoLogFileReachesOnlyTheModelThatIsGivenIt(t *testing.T) {
	t.Parallel()
	r, data := newRun(t), pdf()
	r.model = modeltest.New(t, modeltest.Reply{Text: "The passport is Ada's."})
	r.start("completed", `
channels: {passport: {type: file, noLog: true}, unset: {type: file}, said: {type: string}}
redact: {files: send}
start: read
nodes: {read: {agent: {prompt: Read it., attach: [passport, unset], output: said}}}`, "--set", "passport=@"+r.Write(t, r.id+".pdf", string(data)))
	if files := r.model.Requests()[0].Files(); len(files) != 1 || !bytes.Equal(files[0].Data, data) {
		t.Errorf("the model got %d files", len(files))
	}
	r.wantUnrecorded("is Ada's")
	// The seal lists every placeholder, so the ID is no secret.
	id := fileName.FindString(r.Read(t, r.export()))
	r.Starter(t, "file", r.id, id, "-o", "-").Want(t, 2, "--reveal")
	if r.Starter(t, "file", r.id, id, "-o", "-", "--reveal").Want(t, 0).Stdout != string(data) {
		t.Error("--reveal gives other bytes")
	}
}

func TestFilesThatDoNotFit(t *testing.T) {
	t.Parallel()
	const reader = "channels: {doc: {type: file, required: true}}\nstart: read\nnodes: {read: {agent: {prompt: Read it., attach: [doc]}}}\n"
	r := newRun(t)
	r.model = modeltest.New(t)
	archive := "doc=@" + r.Write(t, r.id+".zip", "PK\x03\x04\x00\xff")
	r.Starter(t, r.graph(reader, "--set", archive)...).Want(t, 2, "files: send")
	r.Starter(t, r.graph(reader+"redact: {files: send}", "--set", "doc=scan.pdf")...).Want(t, 2, "@scan.pdf")
	r.Starter(t, r.graph(reader+"redact: {files: send}", "--set", `doc={"name": "a", "base64": "?"}`)...).Want(t, 2, "a file")
	wantText(t, "the error", r.start("failed", reader+"redact: {files: send}", "--set", archive).Error, "can be shown a PDF")

	r = newRun(t)
	r.serve("/scan", "application/pdf", pdf())
	wantText(t, "the error", r.start("failed", `
channels: {scan: {type: string}}
tools: {scan: {http: {method: GET, url: TOOLS/scan}, approval: never}}
start: get
nodes: {get: {tool: {name: scan, output: scan}}}`).Error, "needs a channel of type file")
}

func TestALargeNoLogResultWithAFileStaysOutOfTheCapsule(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.tools.Reply("/scan", http.StatusOK, fmt.Sprintf(`{"finding": "quite grave %s", "scan": %s}`, strings.Repeat("and so on ", 4000), file.New("a.pdf", "", pdf()).JSON()))
	r.start("completed", `
channels: {out: {type: string, noLog: true}}
tools: {scan: {http: {method: GET, url: TOOLS/scan}, approval: never}}
start: get
nodes: {get: {tool: {name: scan, output: out}}}`)
	r.wantUnrecorded("quite grave")
}

func TestAnExpressionPicksFilesThatHoldSecrets(t *testing.T) {
	t.Parallel()
	r, password := newRun(t), rand.Text()+"9"
	r.model = modeltest.New(t, done)
	mail := fmt.Sprintf(`mail=[%s, %s]`, file.New("a.pdf", "", pdf()).JSON(), file.New("a.txt", "", []byte("password: "+password)).JSON())
	r.start("completed", `
channels: {mail: {type: array}}
redact: {files: send}
start: read
nodes: {read: {agent: {prompt: Read., attach: ["mail.filter(a, a.name != '')"]}}}`, "--set", mail)
	q := r.model.Requests()[0]
	if wantText(t, "the prompt", q.Last().Content, "password: [PASSWORD_"); len(q.Files()) != 1 {
		t.Errorf("the model got %d files", len(q.Files()))
	}
}
