// Package report writes an explanation of changes as one HTML page, which needs
// no other file and makes no request.
package report

import (
	"crypto/sha256"
	_ "embed" // the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/cells"
)

// Sample is a value for cells.Options.Sample with which a page stays quick.
const Sample = 2000

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed cells.js
	cellsScript string
	//go:embed rows.js
	rowsScript string
)

// Options says what the page is about.
type Options struct {
	// Old and New name the two sides. They must hold no secret.
	Old, New string
	// Note, if set, is a sentence shown under the title.
	Note string
}

// page is what the template is given.
type page struct {
	Options
	*cells.Result
	Policy string
	Style  template.CSS
	Script template.JS
	Totals []total
	Bars   []bar
	Data   data
}

// Write writes the page. It shows all of result's samples, with long cells cut.
func Write(w io.Writer, result *cells.Result, o Options) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"comma":  humanize.Comma,
		"remedy": remedy,
	}).Parse(markup)
	if err != nil {
		return err
	}
	script := cellsScript + rowsScript
	return t.Execute(w, page{
		Options: o,
		Result:  result,
		// Even if escaping failed, the browser would run and fetch nothing else.
		Policy: fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s", source(style), source(script)),
		Style:  template.CSS(style),
		Script: template.JS(script),
		Totals: totals(result.Summary),
		Bars:   bars(result),
		Data:   newData(result),
	})
}

// source names a style or script in a content security policy.
func source(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func remedy(c cells.Cause) (r struct{ Flags, Effect string }) {
	r.Flags, r.Effect = c.Remedy()
	return r
}
