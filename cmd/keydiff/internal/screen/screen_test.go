package screen

import (
	"strings"
	"testing"
	"time"

	"github.com/keydiff/keydiff/engine"
)

func TestTextStaysTextAndFits(t *testing.T) {
	for _, c := range []struct {
		name    string
		columns int
		colour  bool
		write   func(*Screen)
		want    string
	}{
		{"control characters", 0, false, func(s *Screen) { s.Line(Plain.Of("a\x1b[2J\n\u202e\xff")) }, `a\x1b[2J\n\u202e\xff` + "\n"},
		{"no colour", 0, false, func(s *Screen) { s.Line(Red.Of("gone")) }, "gone\n"},
		{"colour", 80, true, func(s *Screen) { s.Line(Red.Of("gone")) }, "\x1b[31mgone\x1b[0m\n"},
		{"wide characters", 6, false, func(s *Screen) { s.Line(Plain.Of("日本語の文")) }, "日本…\n"},
		{"hanging", 12, false, func(s *Screen) { s.Hang(Bold.Of("key "), Plain.Of("one, two, six")) }, "key one,\n    two, six\n"},
		{"wrapping", 12, false, func(s *Screen) { s.Wrap(" ", Plain.Of("then pass "), Bold.Of("--ignore a")) }, " then pass\n --ignore a\n"},
	} {
		var out strings.Builder
		if c.write(&Screen{Columns: c.columns, Colour: c.colour, w: &out}); out.String() != c.want {
			t.Errorf("%s: wrote %q, want %q", c.name, &out, c.want)
		}
	}
}

// tenSeconds reports a phase that reads a million rows a second.
func tenSeconds(columns int) string {
	var out strings.Builder
	var elapsed time.Duration
	p := NewProgress(&Screen{Columns: columns, w: &out}, func() time.Time { return time.Unix(0, 0).Add(elapsed) })
	for i := range int64(11) {
		elapsed = time.Duration(i) * time.Second
		p.Report(engine.Progress{Phase: engine.PhaseRead, Done: i, Total: 10, Rows: i * 1e6, Elapsed: elapsed, Finished: i == 10})
	}
	return out.String()
}

func TestProgressInALogIsALineNowAndThen(t *testing.T) {
	const want = "read: 20%, 2,000,000 rows, 1M rows/s, 8s left\nread: 70%, 7,000,000 rows, 1M rows/s, 3s left\n"
	if got := tenSeconds(0); got != want {
		t.Errorf("wrote %q, want %q", got, want)
	}
}

func TestProgressOnATerminalIsABarThatLeavesNoTrace(t *testing.T) {
	got := tenSeconds(80)
	const half = "\rread     ██████████░░░░░░░░░░ 50%, 5,000,000 rows, 1M rows/s, 5s left\x1b[K"
	if !strings.Contains(got, half) || strings.Contains(got, "\n") || !strings.HasSuffix(got, "\r\x1b[K") {
		t.Errorf("wrote %q", got)
	}
}

func TestACommandsOutputTakesTurnsWithTheBar(t *testing.T) {
	var out strings.Builder
	p := NewProgress(&Screen{Columns: 80, w: &out}, time.Now)
	p.next = time.Time{}
	for _, text := range []string{"loa", "ded\n"} {
		p.Report(engine.Progress{Phase: engine.PhaseDeliver})
		if _, err := p.Output().Write([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	if want := "\rdeliver  0s so far\x1b[K\r\x1b[Kloaded\n"; out.String() != want {
		t.Errorf("wrote %q, want %q", &out, want)
	}
}
