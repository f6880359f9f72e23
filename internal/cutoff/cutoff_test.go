package cutoff

import (
	"errors"
	"testing"
	"time"

	"github.com/keydiff/keydiff/fault"
)

func TestWhichRunsAreFull(t *testing.T) {
	const full, refused, noon = "", "refused", "2024-05-01T12:00:00"
	var stored State
	now := time.Unix(1e9, 0)
	for _, step := range []struct {
		name, instance, value, subject string
		wait, every                    time.Duration
		crash                          bool
		since                          string
	}{
		{name: "first", instance: "a", value: noon + "Z", since: full},
		{name: "second", instance: "a", value: noon + ".5Z", since: noon + "Z"},
		{name: "behind by a fraction", instance: "b", value: noon + ".499999999Z", since: refused},
		{name: "empty replica", instance: "b", since: refused},
		{name: "new replica", instance: "b", value: noon + ".5Z", since: full},
		{name: "crash", instance: "a", value: noon + ".7Z", crash: true, since: noon + ".5Z"},
		{name: "behind what the crash sent", instance: "b", value: noon + ".6Z", since: refused},
		{name: "own cutoff", instance: "b", value: noon + ".8Z", since: noon + ".5Z"},
		{name: "never due", instance: "b", value: noon + ".8Z", wait: 24 * time.Hour, every: -1, since: noon + ".8Z"},
		{name: "due", instance: "b", value: noon + ".8Z", crash: true, since: full},
		{name: "unfinished full", instance: "b", value: noon + ".8Z", every: -1, since: full},
		{name: "clock went back", instance: "b", value: noon + ".8Z", wait: -time.Hour, since: full},
		{name: "newest row deleted", instance: "b", value: noon + ".1Z", since: full},
		{name: "other column", instance: "a", value: "9", subject: "n", since: full},
		{name: "numbers go by value", instance: "a", value: "10", subject: "n", since: "9"},
	} {
		now = now.Add(step.wait)
		p, err := stored.Plan(Cutoff{Subject: step.subject, Instance: step.instance, Value: step.value}, step.every, false, now)
		switch {
		case errors.As(err, new(*fault.GuardError)):
			p.Since = refused
		case err != nil:
			t.Fatalf("%s: %v", step.name, err)
		case step.crash:
			stored = p.During
		default:
			stored = p.After
		}
		if p.Since != step.since {
			t.Fatalf("%s: got %q, want %q", step.name, p.Since, step.since)
		}
	}
}
