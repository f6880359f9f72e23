package screen

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/excerpt"
)

const (
	// A run shorter than these shows no progress at all.
	barDelay = time.Second
	logDelay = 2 * time.Second
	// logInterval is the time between lines in a log.
	logInterval = 5 * time.Second

	barWidth = 20
)

// Progress shows a run's phases: as a bar that is redrawn on a terminal, and
// elsewhere as a line now and then. It is safe for concurrent use.
type Progress struct {
	screen *Screen
	now    func() time.Time

	mu    sync.Mutex
	next  time.Time // nothing but batches is shown before this
	drawn bool
	// midLine is set while the cursor's line holds another program's output.
	midLine bool
}

// NewProgress starts the clock of a run.
func NewProgress(s *Screen, now func() time.Time) *Progress {
	delay := logDelay
	if s.Columns > 0 {
		delay = barDelay
	}
	return &Progress{screen: s, now: now, next: now().Add(delay)}
}

// Report is an engine.Options.Progress.
func (p *Progress) Report(r engine.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b := r.Batch; b != nil {
		p.clear()
		p.screen.Wrap("", Plain.Of(fmt.Sprintf("batch %d: %s in %.2f s, first key %s, %s remaining",
			b.Number, excerpt.Count(int64(b.Keys), "key"), b.Took.Seconds(), Clip(b.FirstKey.String(), 60), humanize.Comma(b.Remaining))))
		if p.screen.Columns == 0 {
			p.next = p.now().Add(logInterval)
		}
	}
	switch {
	case r.Finished:
		p.clear()
	case p.midLine, p.now().Before(p.next):
	case p.screen.Columns > 0:
		p.screen.Redraw(Bold.Of(fmt.Sprintf("%-9s", r.Phase)), Cyan.Of(bar(r)), Plain.Of(describe(r)))
		p.drawn = true
	default:
		p.screen.Line(Plain.Of(string(r.Phase) + ": " + describe(r)))
		p.next = p.now().Add(logInterval)
	}
}

// Note shows a line at once, such as what the run is waiting for.
func (p *Progress) Note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
	p.screen.Wrap("", Plain.Of(text))
}

// Clear removes the bar, so that something else can be printed.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

func (p *Progress) clear() {
	if p.drawn {
		p.screen.Redraw()
	}
	if p.midLine {
		p.screen.Line()
	}
	p.drawn, p.midLine = false, false
}

// Output returns a writer to the same stream for another program, whose lines
// then take turns with the bar.
func (p *Progress) Output() io.Writer {
	if p.screen.Columns == 0 {
		return p.screen.w
	}
	return output{p}
}

type output struct{ *Progress }

func (o output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.drawn {
		o.clear()
	}
	o.midLine = !bytes.HasSuffix(text, []byte("\n"))
	return o.screen.w.Write(text)
}

func share(r engine.Progress) float64 { return min(1, float64(r.Done)/float64(r.Total)) }

func bar(r engine.Progress) string {
	if r.Total <= 0 {
		return ""
	}
	full := int(share(r) * barWidth)
	return strings.Repeat("█", full) + strings.Repeat("░", barWidth-full) + " "
}

func describe(r engine.Progress) string {
	var parts []string
	if r.Total > 0 {
		parts = append(parts, fmt.Sprintf("%d%%", int(share(r)*100)))
	}
	n, unit := r.Rows, "row"
	if r.Phase == engine.PhaseDeliver {
		n, unit = r.Done, "key"
	}
	if n > 0 && r.Elapsed > 0 {
		rate := humanize.SIWithDigits(max(1, float64(n)/r.Elapsed.Seconds()), 1, "")
		parts = append(parts, excerpt.Count(n, unit), strings.ReplaceAll(rate, " ", "")+" "+unit+"s/s")
	}
	if r.Total > 0 && r.Done > 0 {
		left := time.Duration(float64(r.Elapsed) * (1/share(r) - 1))
		return strings.Join(append(parts, max(left.Round(time.Second), time.Second).String()+" left"), ", ")
	}
	return strings.Join(append(parts, r.Elapsed.Round(time.Second).String()+" so far"), ", ")
}
