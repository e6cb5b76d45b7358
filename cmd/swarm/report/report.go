// Package report lays a run out for a reader: as one HTML page that stands
// alone, as Markdown, and as the parts that the web page is made of.
package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"sync"
	texttemplate "text/template"
	"time"

	"swarm/cmd/swarm/report/markup"
	"swarm/cmd/swarm/text"
	"swarm/swarm"
)

// Formats of a report.
const (
	HTML     = "html"
	Markdown = "md"
)

//go:embed templates
var files embed.FS

// Style is the style sheet of the parts.
//
//go:embed style.css
var Style string

// Parts returns a new set of the templates that the report and the web page share.
func Parts() *template.Template {
	return template.Must(template.New("").Funcs(funcs()).ParseFS(files, "templates/*.html"))
}

var htmlReport = sync.OnceValue(Parts)

var markdownReport = sync.OnceValue(func() *texttemplate.Template {
	set := texttemplate.New("").Funcs(funcs()).Funcs(texttemplate.FuncMap{"md": markup.Escape})
	return texttemplate.Must(set.ParseFS(files, "templates/report.md"))
})

// Write writes the report of a run that was loaded with its steps.
func Write(w io.Writer, s *swarm.State, format string) error {
	var out bytes.Buffer
	var err error
	run := &Run{State: s, Now: time.Now()}
	switch format {
	case HTML:
		hash := sha256.Sum256([]byte(Style))
		err = htmlReport().ExecuteTemplate(&out, "report.html", struct {
			*Run
			Style     template.CSS
			StyleHash string
		}{run, template.CSS(Style), base64.StdEncoding.EncodeToString(hash[:])})
	case Markdown:
		err = markdownReport().ExecuteTemplate(&out, "report.md", run)
	default:
		err = fmt.Errorf("a report's format is %s or %s, not %.40q", HTML, Markdown, format)
	}
	if err == nil {
		_, err = io.WriteString(w, text.Safe(out.String()))
	}
	return err
}
