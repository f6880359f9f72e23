package screen

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Style is an ANSI graphic rendition.
type Style string

// The styles in use.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is text in one style. The text need not be escaped.
type Span struct {
	Style Style
	Text  string
}

// Of returns text in this style.
func (s Style) Of(text string) Span { return Span{s, text} }

// Screen writes lines to a stream. It keeps the first error for Err.
type Screen struct {
	// Columns is the width of the terminal, or 0 for any other stream.
	Columns int
	Colour  bool

	w   io.Writer
	err error
}

// New looks at what w is connected to, and at NO_COLOR and TERM.
func New(w io.Writer) *Screen {
	s := &Screen{w: w}
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" || !enableEscapes(f) {
		return s
	}
	s.Colour = os.Getenv("NO_COLOR") == ""
	s.Columns, _, _ = term.GetSize(int(f.Fd()))
	if s.Columns <= 0 {
		s.Columns = 80
	}
	return s
}

// Line writes one line, which on a terminal is clipped to its width.
func (s *Screen) Line(spans ...Span) { s.write(s.render(s.Columns, spans) + "\n") }

// Wrap writes a paragraph that must be seen whole. On a terminal it breaks
// between words, but never inside a span that has a style.
func (s *Screen) Wrap(indent string, spans ...Span) { s.Hang(Plain.Of(indent), spans...) }

// Hang is Wrap with a label before the first line, and as much space before the
// others.
func (s *Screen) Hang(label Span, spans ...Span) {
	indent := strings.Repeat(" ", Width(label.Text))
	line, used := []Span{label}, len(indent)
	for _, span := range spans {
		words := []string{span.Text}
		if span.Style == Plain {
			words = strings.SplitAfter(span.Text, " ")
		}
		for _, word := range words {
			width := Width(Escape(word))
			if s.Columns > 0 && len(line) > 1 && used+width > s.Columns {
				s.write(s.render(0, line) + "\n")
				line, used = []Span{{Text: indent}}, len(indent)
			}
			line, used = append(line, Span{span.Style, word}), used+width
		}
	}
	s.write(s.render(0, line) + "\n")
}

// Redraw replaces the terminal's current line, and leaves the cursor on it.
func (s *Screen) Redraw(spans ...Span) {
	// Some terminals move to the next line once the last column is written.
	s.write("\r" + s.render(s.Columns-1, spans) + "\x1b[K")
}

// Err returns the first error in writing.
func (s *Screen) Err() error { return s.err }

// render escapes and paints spans. A positive limit clips them.
func (s *Screen) render(limit int, spans []Span) string {
	var b strings.Builder
	room := limit
	for _, span := range spans {
		text := Escape(span.Text)
		if limit > 0 {
			text = Clip(text, room)
			room -= Width(text)
		}
		if s.Colour && span.Style != Plain && text != "" {
			text = "\x1b[" + string(span.Style) + "m" + text + "\x1b[0m"
		}
		b.WriteString(text)
	}
	return strings.TrimRight(b.String(), " ")
}

func (s *Screen) write(text string) {
	if s.err == nil {
		_, s.err = io.WriteString(s.w, text)
	}
}
