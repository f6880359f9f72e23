package engine

import (
	"fmt"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	mib       = 1 << 20
	minMemory = 64 * mib
	// reserved is for the program itself and its readers and writers.
	reserved = 40 * mib
	// workerMemory is what a budget must have for each worker.
	workerMemory = 32 * mib
)

// budget shares Options.Memory out. Entries are freed before the set is built,
// and the index and the spool before batches are.
type budget struct {
	workers int
	// While sources are read. These are for all sources together.
	entries, spellings, index, spool int64
	// tables is for the shards that are being compared or stored.
	tables int64
	// set is for the differing keys whose rows are being gathered.
	set int64
	// run is what one worker sorts at a time.
	run int
	// batch is the most that batches hold, and key the most that one key may.
	batch, key int64
}

func newBudget(o Options) (budget, error) {
	if o.shares != nil {
		return *o.shares, nil
	}
	total := o.Memory
	if total == 0 {
		total = max(machineMemory()/2, minMemory)
	}
	if total < minMemory {
		return budget{}, fmt.Errorf("a memory budget of %s is too small; the least is %s", size(total), size(minMemory))
	}
	workers := o.Workers
	if workers == 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	workers = int(min(int64(workers), total/workerMemory))
	usable := total - reserved
	// Some shares are capped however much there is, since more would gain little
	// and would make memory grow with the rows.
	run := min(16*mib, max(128*mib/workers, 2*mib))
	if o.OldRows {
		run *= 2
	}
	return budget{
		workers:   workers,
		entries:   usable / 2,
		spellings: min(usable/10, 32*mib),
		index:     usable / 7,
		spool:     min(usable/20, 8*mib),
		tables:    usable / 5,
		set:       usable / 3,
		run:       int(min(usable/5/int64(workers), int64(run))),
		batch:     usable / 8,
		key:       usable / 2,
	}, nil
}

// machineMemory returns the container's limit, or else the machine's memory.
func machineMemory() int64 {
	const unknown = 2 << 30
	memory, err := memlimit.FromSystem()
	if err != nil {
		memory = unknown
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		memory = min(memory, limit)
	}
	return int64(memory)
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
