package main

import "github.com/keydiff/keydiff/engine"

// openSides opens the old and the new side. The caller calls closeAll even
// after an error.
func (j *diffJob) openSides() (sides [2]engine.Source, closeAll func(), err error) {
	var lists []*engine.List
	closeAll = func() {
		for _, side := range sides {
			if side != nil {
				side.Release()
			}
		}
		for _, list := range lists {
			list.Close()
		}
	}
	// State folders go first, because they know the key.
	key := j.options.Key
	var other *engine.List
	for i, spec := range j.operands {
		if !isStateFolder(spec) {
			continue
		}
		list, err := engine.Open(spec, engine.Options{DryRun: true})
		if err != nil {
			return sides, closeAll, err
		}
		lists, other, sides[i] = append(lists, list), list, list.Source()
		if len(key) == 0 {
			key = list.Key()
		}
	}
	for i, spec := range j.operands {
		if sides[i] != nil {
			continue
		}
		source, err := j.openSide(spec, other, key)
		if err != nil {
			return sides, closeAll, err
		}
		sides[i] = source
	}
	return sides, closeAll, j.reading.CheckUsed(sides[:]...)
}
