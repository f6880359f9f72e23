package spill

func mapMemory(size, _ int) (whole, usable []byte, err error) {
	whole = make([]byte, size)
	return whole, whole, nil
}

func unmap([]byte) {}
