package timing

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/keydiff/keydiff/internal/simd"
)

// Host is what a measurement ran on.
type Host struct {
	CPU   string `json:"cpu"`
	Cores int    `json:"cores"`
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	// Kernel is the scanner's code path: "avx512", "avx2" or "portable".
	Kernel string `json:"kernel"`
	Go     string `json:"go"`
}

// ThisHost describes the machine and the running program.
func ThisHost() Host {
	h := Host{
		CPU: cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH), Cores: runtime.GOMAXPROCS(0),
		OS: runtime.GOOS, Arch: runtime.GOARCH, Kernel: simd.Kernel(), Go: runtime.Version(),
	}
	if cpuid.CPU.Family > 0 {
		h.CPU += fmt.Sprintf(" (family %d, model %d)", cpuid.CPU.Family, cpuid.CPU.Model)
	}
	return h
}

func (h Host) String() string {
	return fmt.Sprintf("%s, %d cores, %s/%s, %s kernel, %s", h.CPU, h.Cores, h.OS, h.Arch, h.Kernel, h.Go)
}
