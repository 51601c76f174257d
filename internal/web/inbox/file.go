package inbox

import (
	"cmp"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// fileList is a run's files, as links.
type fileList struct {
	// Path, with an ID, is the address of one.
	Path  string
	Files []runs.File
	More  int
}

func (s *Server) fileList(l lens, run, about string) fileList {
	list := fileList{Path: s.path("/runs/" + run + "/files/")}
	if !l.Withheld {
		list.Files, list.More = l.Files(about)
	}
	return list
}

// file serves bytes that anyone may have made. Their type is taken from the bytes and
// is one that cannot run, and the sandbox denies them this origin even if it could.
func (s *Server) file(w http.ResponseWriter, r *http.Request, v *visitor) error {
	run, err := s.pathRun(r)
	if err != nil || run.Erased {
		return cmp.Or[error](err, errNoPage)
	}
	state, err := runs.Read(r.Context(), s.ledger, run.ID, runs.End, nil)
	if err != nil {
		return err
	}
	restorer := s.lens(r.Context(), v, run, &state.Run)
	if restorer.Withheld || !slices.Contains(restorer.FileIDs(), r.PathValue("file")) {
		return cmp.Or[error](restorer.Err(), errNoPage)
	}
	f := restorer.File(r.PathValue("file"))
	if err := restorer.Err(); err != nil {
		return err
	}
	// A browser's PDF viewer does not start in a sandbox, so a PDF is saved.
	kind, how := cmp.Or(f.Visible(), "application/octet-stream"), "attachment"
	if _, spelling, ok := f.Text(); ok {
		kind, how = "text/plain; charset="+spelling.Charset, "inline"
	} else if strings.HasPrefix(kind, "image/") {
		how = "inline"
	}
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Disposition", mime.FormatMediaType(how, map[string]string{"filename": escape.Line(cmp.Or(f.Name, f.ID))}))
	_, _ = w.Write(f.Data) // a reader who has left needs no answer
	return nil
}
