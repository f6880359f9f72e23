package compare

import (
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

// Budget shares a run's memory out. Entries are freed before the set is built,
// and the index and the spool before batches are.
type Budget struct {
	Workers int
	// While sources are read. These are for all sources together.
	Entries, Spellings, Index, Spool int64
	// Tables is for the shards that are being compared or stored.
	Tables int64
	// Set is for the differing keys whose rows are being gathered.
	Set int64
	// Run is what one worker sorts at a time.
	Run int
	// Batch is the most that batches hold, and Key the most that one key may.
	Batch, Key int64
}

func newBudget(o Config) Budget {
	if o.Budget != nil {
		return *o.Budget
	}
	total := o.Memory
	if total == 0 {
		total = max(machineMemory()/2, minMemory)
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
	return Budget{
		Workers:   workers,
		Entries:   usable / 2,
		Spellings: min(usable/10, 32*mib),
		Index:     usable / 7,
		Spool:     min(usable/20, 8*mib),
		Tables:    usable / 5,
		Set:       usable / 3,
		Run:       int(min(usable/5/int64(workers), int64(run))),
		Batch:     usable / 8,
		Key:       usable / 2,
	}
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

func formatSize(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
