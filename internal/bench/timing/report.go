package timing

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
)

// Stage is a part of the main job, or something to measure it against.
type Stage string

// The stages. Read to Commit add up to Whole.
const (
	Memory Stage = "memory" // reading as many bytes as the dump has from memory
	Read   Stage = "read"   // reading the dump from the page cache
	Scan   Stage = "scan"   // finding, checking and encoding its rows
	Hash   Stage = "hash"   // hashing each row and its key
	Fold   Stage = "fold"   // loading the list, adding up digests and comparing
	Commit Stage = "commit" // gathering and delivering the changes, and storing the list
	Whole  Stage = "job"
)

// Stages returns every stage, in the order in which they are shown.
func Stages() []Stage { return []Stage{Memory, Read, Scan, Hash, Fold, Commit, Whole} }

// Report is what keydiff bench measured.
type Report struct {
	Version string `json:"version"`
	Host    Host   `json:"host"`
	Shape   string `json:"shape"`
	// Rows and Bytes are the size of the new dump.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
	// Points has each stage with each number of workers, which ascend from 1.
	Points []Point `json:"points"`
	// Serial and SerialFraction are known only with more than one worker. The
	// fraction is the sum of the shares, or what Amdahl's law makes of the whole
	// job's speed-up if that is more.
	Serial         []Serial   `json:"serial,omitempty"`
	SerialFraction float64    `json:"serial_fraction,omitempty"`
	Peers          []PeerTime `json:"peers,omitempty"`
}

// Point is one stage with one number of workers.
type Point struct {
	Stage   Stage  `json:"stage"`
	Workers int    `json:"workers"`
	Seconds Sample `json:"seconds"`

	// Derive works out the rest from the median.
	Spread        float64 `json:"spread"`
	RowsPerSecond float64 `json:"rows_per_second"`
	GBPerSecond   float64 `json:"gb_per_second"`
	// Efficiency is the speed-up over one worker, divided by Workers.
	Efficiency float64 `json:"efficiency"`
	// MemoryShare and ReadShare are the rate as a share of those two stages'.
	MemoryShare float64 `json:"memory_share"`
	ReadShare   float64 `json:"read_share"`
}

// Serial bounds the CPU time that a phase spent on one core alone, as a share
// of the whole job's.
type Serial struct {
	Phase string  `json:"phase"`
	Share float64 `json:"share"`
}

// PeerTime is another tool's time for the whole job.
type PeerTime struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Seconds Sample `json:"seconds"`
}

// ParseReport reads a Report from JSON.
func ParseReport(data []byte) (*Report, error) {
	var r Report
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, err
	}
	if r.Find(Whole, 1) == nil || slices.ContainsFunc(r.Points, func(p Point) bool { return len(p.Seconds) == 0 }) {
		return nil, errors.New("it holds no measurements")
	}
	return &r, nil
}

// Find returns a point, or nil.
func (r *Report) Find(stage Stage, workers int) *Point {
	if i := slices.IndexFunc(r.Points, func(p Point) bool { return p.Stage == stage && p.Workers == workers }); i >= 0 {
		return &r.Points[i]
	}
	return nil
}

// Job returns the whole job with the most workers.
func (r *Report) Job() *Point {
	most := 1
	for _, p := range r.Points {
		most = max(most, p.Workers)
	}
	return r.Find(Whole, most)
}

// Derive fills in the rates, the shares and the serial fraction.
func (r *Report) Derive() {
	for i := range r.Points {
		p := &r.Points[i]
		seconds := p.Seconds.Median()
		p.Spread = p.Seconds.Spread()
		p.RowsPerSecond, p.GBPerSecond = float64(r.Rows)/seconds, float64(r.Bytes)/1e9/seconds
		p.Efficiency = r.Find(p.Stage, 1).Seconds.Median() / seconds / float64(p.Workers)
		p.MemoryShare = r.Find(Memory, p.Workers).Seconds.Median() / seconds
		p.ReadShare = r.Find(Read, p.Workers).Seconds.Median() / seconds
	}
	if job := r.Job(); job.Workers > 1 {
		sum := 0.0
		for _, s := range r.Serial {
			sum += s.Share
		}
		r.SerialFraction = min(1, max(sum, (1/job.Efficiency-1)/float64(job.Workers-1)))
	}
}

// MostSerial returns the largest of Serial, which must not be empty.
func (r *Report) MostSerial() Serial {
	return slices.MaxFunc(r.Serial, func(a, b Serial) int { return cmp.Compare(a.Share, b.Share) })
}

// Project returns the speed-up over one core that Amdahl's law allows.
func (r *Report) Project(cores int) float64 {
	return 1 / (r.SerialFraction + (1-r.SerialFraction)/float64(cores))
}

// Table returns the points as text, under a row of headings.
func (r *Report) Table() [][]string {
	rows := [][]string{{"stage", "workers", "time", "spread", "M rows/s", "GB/s", "efficiency", "of memory", "of read"}}
	for _, p := range r.Points {
		rows = append(rows, []string{
			string(p.Stage), strconv.Itoa(p.Workers), Duration(p.Seconds.Median()), Percent(p.Spread), Digits(p.RowsPerSecond / 1e6),
			Digits(p.GBPerSecond), Percent(p.Efficiency), Percent(p.MemoryShare), Percent(p.ReadShare),
		})
	}
	return rows
}
