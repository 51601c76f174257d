package tool_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/tool"
	"github.com/paraph-go/paraph/internal/ground/file"
)

func wantFile(t *testing.T, got tool.Outcome, name, mediaType, data string) {
	t.Helper()
	if f, _ := file.Parse(got.Value); got.Failed || f.Name != name || f.Type != mediaType || string(f.Data) != data {
		t.Errorf("got %s, want the file %s (%s) of %q", show(got), name, mediaType, data)
	}
}

// reply answers with a status, a body, and headers as NAME: VALUE.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func ask(t *testing.T, method string, h http.HandlerFunc) tool.Outcome {
	serve(t, h)
	return tool.HTTP(t.Context(), graph.HTTP{Method: method, URL: "${SHOP}/"}, with(`{}`))
}

func TestHowAStatusEnds(t *testing.T) {
	for _, c := range []struct {
		method     string
		status     int
		retryAfter string
		end        tool.End
		again      bool
		wait       time.Duration
	}{
		{"POST", 500, "", tool.Unknown, true, 0},
		{"PUT", 502, "", tool.Unknown, true, 0},
		{"PATCH", 503, "2", tool.Unknown, true, 2 * time.Second},
		{"DELETE", 504, "", tool.Unknown, true, 0},
		{"POST", 524, "", tool.Unknown, true, 0},
		{"GET", 504, "", tool.Answered, true, 0},
		{"OPTIONS", 500, "", tool.Answered, true, 0},
		{"POST", 402, "4", tool.Answered, false, 0},
		{"POST", 409, "", tool.Answered, true, 0},
		{"POST", 429, "4", tool.Answered, true, 4 * time.Second},
		{"POST", 429, "0", tool.Answered, true, time.Millisecond},
		{"GET", 429, "Fri, 01 Jan 2500 00:00:00 GMT", tool.Answered, true, 24 * time.Hour},
	} {
		got := ask(t, c.method, reply(c.status, "upstream said no", "Retry-After: "+c.retryAfter))
		if got.End != c.end || !got.Failed || got.Again != c.again || got.Wait != c.wait || got.Excerpt() != "upstream said no" ||
			got.ReadOnly != (c.method == "GET" || c.method == "OPTIONS") {
			t.Errorf("%+v: got %s", c, show(got))
		}
	}
}

func TestAnswerThatBreaksOff(t *testing.T) {
	for status, end := range map[int]tool.End{201: tool.Unknown, 402: tool.Answered, 502: tool.Unknown} {
		got := ask(t, "POST", reply(status, "half", "Content-Length: 10"))
		if got.End != end || got.Status != fmt.Sprint("HTTP ", status) || strings.Contains(got.Cause, "took effect") != (status == 201) {
			t.Errorf("%d: got %s", status, show(got))
		}
	}
	wantUnknown(t, ask(t, "POST", reply(500, strings.Repeat("a", tool.MaxResult+1))))
}

func TestExcerptEndsBetweenWords(t *testing.T) {
	got := ask(t, "POST", reply(500, strings.Repeat("abcdefghi ", 5000))).Excerpt()
	if !strings.HasSuffix(got, " abcdefghi (cut off)") || len(got) > 20_000 {
		t.Errorf("got %d bytes that end in %q", len(got), got[len(got)-30:])
	}
}

func TestCharsets(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		{"text/plain; charset=Shift_JIS", "\x93\xfa\x96{", "日本"},
		{"text/plain; charset=UTF-16LE", "h\x00\xe9\x00", "hé"},
		{"text/plain; charset=UTF-16", "h\x00\xe9\x00", "hé"},
		{"text/plain; charset=UTF-16", "\x00h\x00\xe9", "hé"},
		{"application/json", "\xfe\xff\x00[\x00 \x001\x00]", "[1]"},
		{"application/json", "\xef\xbb\xbf[ 1 ]", "[1]"},
	} {
		wantResult(t, ask(t, "GET", reply(200, c.body, "Content-Type: "+c.contentType)), c.want, false)
		wantResult(t, ask(t, "GET", reply(400, c.body, "Content-Type: "+c.contentType)), c.want, true)
	}
}

func packed[W io.WriteCloser](pack func(io.Writer) W, text string) string {
	var b bytes.Buffer
	w := pack(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func TestCompressedAnswers(t *testing.T) {
	for _, accept := range []string{"", "gzip", "gzip, deflate, br"} {
		get := func(coding, body string) tool.Outcome {
			serve(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.Header.Get("Accept-Encoding"), "br") {
					t.Error("the request invites a coding that cannot be read")
				}
				reply(200, body, "Content-Encoding: "+coding, "Content-Type: text/plain; charset=ISO-8859-1")(w, r)
			})
			return tool.HTTP(t.Context(), graph.HTTP{URL: "${SHOP}/", Headers: map[string]string{"Accept-Encoding": accept}}, with(`{}`))
		}
		wantResult(t, get("gzip", packed(gzip.NewWriter, "caf\xe9")), "café", false)
		wantResult(t, get("deflate", packed(zlib.NewWriter, "caf\xe9")), "café", false)
		wantResult(t, get("gzip", ""), "", false)
		wantResult(t, get("gzip", packed(gzip.NewWriter, strings.Repeat("a", tool.MaxResult+1))), overLimit, true)
		wantUnknown(t, get("gzip", "this is not packed"))
	}
}

func TestFiles(t *testing.T) {
	for disposition, name := range map[string]string{
		``:                                       "file.pdf",
		`attachment; filename="..\\..\\a.pdf"`:   "a.pdf",
		`attachment; filename=".."`:              "file.pdf",
		`inline; filename*=UTF-8''%C3%A9%0A.pdf`: "é.pdf",
	} {
		wantFile(t, ask(t, "GET", reply(200, pdf, "Content-Type: application/octet-stream", "Content-Disposition: "+disposition)), name, "application/pdf", pdf)
	}
	const latin = "text/csv; charset=ISO-8859-1"
	h := graph.HTTP{URL: "${SHOP}/"}
	serve(t, reply(200, "caf\xe9\n", "Content-Type: "+latin))
	wantFile(t, tool.HTTP(t.Context(), h, tool.Call{File: true}), "file", latin, "caf\xe9\n")
	serve(t, reply(404, "gone"))
	wantResult(t, tool.HTTP(t.Context(), h, tool.Call{File: true}), "gone", true)
}

func TestHowGoCodeEnds(t *testing.T) {
	call := func(value string, err error, c tool.Call) tool.Outcome {
		return tool.Go(t.Context(), func(context.Context, json.RawMessage) (json.RawMessage, error) { return []byte(value), err }, c)
	}
	for err, end := range map[error]tool.End{
		tool.ErrNotSent:                                 tool.NotSent,
		tool.ErrUnknownOutcome:                          tool.Unknown,
		context.DeadlineExceeded:                        tool.Unknown,
		os.ErrDeadlineExceeded:                          tool.Unknown,
		&url.Error{Op: "Post", Err: io.EOF}:             tool.Unknown,
		&net.OpError{Op: "read", Err: io.ErrClosedPipe}: tool.Unknown,
		&net.OpError{Op: "dial", Err: io.ErrClosedPipe}: tool.Answered,
		errors.New(tool.ErrNotSent.Error()):             tool.Answered,
	} {
		if got := call("", fmt.Errorf("paying: %w", err), tool.Call{}); got.End != end {
			t.Errorf("%v: got %s", err, show(got))
		}
	}
	if got := call("{", nil, tool.Call{}); !got.Lost || got.Again {
		t.Errorf("a result that is no JSON: got %s", show(got))
	}
	wantFile(t, call(scan, nil, tool.Call{File: true}), "scan.pdf", "application/pdf", pdf)
	wantFile(t, call(`"a,b"`, nil, tool.Call{File: true}), "file", "text/plain", "a,b")
}
