package inbox

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"mime"
	"net/http"
	"path"
	"sync"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/web/report"
)

//go:embed pages static
var files embed.FS

// page is what the layout needs, around one template's Body.
type page struct {
	Title, Section string
	Visitor        *visitor
	Body           any
	// Live makes the script keep the page's marked regions up to date. It offers
	// Version back, so that a page which is costly to make can answer "no change".
	Live    bool
	Version string
	Base    string
	Assets  string
}

const versionHeader = "Paraph-Version"

// unchanged answers a poll whose page is still up to date.
func unchanged(w http.ResponseWriter, r *http.Request, version string) bool {
	if r.Header.Get(versionHeader) != version || w.Header().Get(closingHeader) != "" {
		return false
	}
	w.WriteHeader(http.StatusNoContent)
	return true
}

// templates are parsed on first use, since most hosts never show a page.
var templates = sync.OnceValue(func() map[string]*template.Template {
	funcs := template.FuncMap{
		"line": report.Line, "text": report.Text, "ago": ago, "left": left, "urgent": urgent, "stamp": stamp, "iso": iso,
		"assurance": narrate.Assurance, "past": past, "minus": func(a, b int) int { return a - b },
	}
	all := map[string]*template.Template{}
	for _, name := range []string{"notice", "waiting", "request", "edit", "runs", "run", "entry"} {
		all[name] = template.Must(template.New("layout.html").Funcs(funcs).ParseFS(files, "pages/layout.html", "pages/parts.html", "pages/"+name+".html"))
	}
	return all
})

// render sends a whole page or nothing.
func (s *Server) render(w http.ResponseWriter, status int, name string, p page) error {
	p.Base, p.Assets = s.base.Path, assetsVersion()
	var b bytes.Buffer
	if err := templates()[name].Execute(&b, p); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(b.Bytes()) // a reader who has left needs no answer
	return nil
}

// assetsVersion changes with any static file.
var assetsVersion = sync.OnceValue(func() string {
	all := []byte(report.CSS)
	entries, _ := files.ReadDir("static") // embedded, so neither call fails
	for _, e := range entries {
		data, _ := files.ReadFile("static/" + e.Name())
		all = append(all, data...)
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(all))
})

func static(w http.ResponseWriter, r *http.Request) error {
	name, data := r.PathValue("name"), []byte(report.CSS)
	if name != "report.css" {
		var err error
		if data, err = files.ReadFile("static/" + name); err != nil {
			return errNoPage
		}
	}
	// These hold no data, and a page must look right even if its host has just exited.
	if r.FormValue("v") == assetsVersion() {
		w.Header().Set("Cache-Control", "private, max-age=86400, immutable")
	}
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	_, _ = w.Write(data)
	return nil
}
