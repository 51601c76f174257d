package main

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"os"

	"github.com/paraph-go/paraph/internal/audit"
	"github.com/paraph-go/paraph/internal/report"
	"github.com/paraph-go/paraph/internal/term"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageCSS string
)

type page struct {
	*summary
	CSS template.CSS
	// Policy lets the page use its own style sheet, and nothing else.
	Policy    string
	Report    *report.Run
	Unshown   string
	Disclosed bool
}

// writePage shows a run only if a trusted key signed it.
func writePage(path string, s *summary, f *audit.Finding) error {
	css := pageCSS + report.CSS
	sum := sha256.Sum256([]byte(css))
	p := page{
		summary: s, CSS: template.CSS(css), Disclosed: len(f.Disclosed) > 0,
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
	}
	if f.Evidence != nil {
		values := audit.Values(f.Evidence.Values)
		var err error
		if p.Report, err = report.Build(f.Evidence, report.Options{Text: values.Text, Value: values.Value}); err != nil {
			p.Unshown = term.Line(err.Error())
		}
	}
	var html bytes.Buffer
	err := template.Must(template.New("page").Parse(pageSource)).Execute(&html, p)
	if err == nil {
		mode := os.FileMode(0o666)
		if p.Disclosed {
			mode = 0o600
		}
		err = os.WriteFile(path, html.Bytes(), mode)
	}
	if err != nil {
		return fmt.Errorf("cannot write the page: %w", err)
	}
	return nil
}
