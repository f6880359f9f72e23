//go:build linux

package main

import (
	"errors"
	"fmt"
	"log"
	"path/filepath"

	"github.com/keydiff/keydiff/internal/bench/peers"
	"github.com/keydiff/keydiff/internal/bench/results"
)

const megabyte = 1 << 20

// goal adds a baseline or a limit to an outcome.
type goal func(*outcome) error

// time records a job as a case with these goals.
func (r *runner) time(name string, j job, goals ...goal) {
	r.measure(name, func() (results.Case, error) { return r.timed(j, goals...) })
}

func (r *runner) timed(j job, goals ...goal) (results.Case, error) {
	o, err := r.sync(j)
	for _, g := range goals {
		if err == nil {
			err = g(&o)
		}
	}
	return o.Case, err
}

// faster asks for a lead over the faster peer on an input. Zero asks for none.
func (r *runner) faster(times float64, in input) goal {
	return func(o *outcome) (err error) {
		o.Faster = times
		o.Against, err = r.timePeers(in)
		return err
	}
}

// timePeers times the peers' "rows" job, once in a run for each input.
func (r *runner) timePeers(in input) (map[string]float64, error) {
	if known, ok := r.peerTimes[in]; ok || r.noPeers {
		return known, nil
	}
	old, current, answer, err := r.prepare(in)
	if err != nil {
		return nil, err
	}
	j := peers.Job{
		Dir: r.inputs(), Old: filepath.Base(old), New: filepath.Base(current),
		Key: in.shape.KeyColumns(), Answer: answer,
	}
	runs := 1
	if in == r.input("flat") || in == r.input("fanout") || in == r.input("quoted") {
		runs = 3
	}
	if _, _, err := hashFile(current); err != nil {
		return nil, err
	}
	times := map[string]float64{}
	for _, p := range r.peers {
		sample, failure := p.Time(r.ctx, j, runs)
		err = errors.Join(err, failure)
		if failure != nil {
			log.Println("left out:", failure)
			continue
		}
		times[p.Name] = sample.Median()
	}
	if len(times) == 0 {
		return nil, err
	}
	r.peerTimes[in] = times
	return times, nil
}

// plain returns the figures of the job with no flags, measured once in a section
// for each input.
func (r *runner) plain(in input) (results.Case, error) {
	if known, ok := r.plainTimes[in]; ok {
		return known, nil
	}
	o, err := r.sync(job{input: in, runs: 7})
	if err != nil {
		return o.Case, fmt.Errorf("the plain run: %w", err)
	}
	r.plainTimes[in] = o.Case
	return o.Case, nil
}

// asPlain makes an outcome the plain run of an input.
func (r *runner) asPlain(in input) goal {
	return func(o *outcome) error {
		r.plainTimes[in] = o.Case
		return nil
	}
}

// withinPlain bounds the time per row as a multiple of a plain run's.
func (r *runner) withinPlain(times float64, in input, what string) goal {
	return func(o *outcome) error {
		plain, err := r.plain(in)
		ratio := o.Seconds / float64(o.Rows) / (plain.Seconds / float64(plain.Rows))
		o.limit(what, results.Times, ratio, times)
		return err
	}
}

// boundedMemory asks for at most 64 bytes a key, 8 bytes a row, 64 MB and the
// buffers given.
func boundedMemory(buffers int64) goal {
	return func(o *outcome) error {
		o.limit("peak memory", results.Bytes, float64(o.PeakBytes), float64(64*o.keys+8*o.Rows+64*megabyte+buffers))
		return nil
	}
}

func writesLittle(o *outcome) error {
	o.limit("list bytes written, of the list's size", results.Share, float64(o.WrittenBytes-o.changesBytes)/float64(o.listBytes), 0.1)
	return nil
}

func (o *outcome) limit(what string, unit results.Unit, value, bound float64) {
	o.Limits = append(o.Limits, results.Limit{What: what, Unit: unit, Value: value, Bound: bound})
}
