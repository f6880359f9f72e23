package exec

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// shell passes the command line as it is, since cmd.exe does not undo the
// quoting that other programs expect.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: syscall.EscapeArg(cmd.Path) + ` /d /s /c "` + command + `"`}
	return cmd
}

// group is a job object for one run of a command. The system kills its
// processes if this one dies: a command that lived on could apply its batch on
// top of the next run's newer one.
type group struct{ job windows.Handle }

func newGroup() (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{job}
	if err := g.setLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		g.end(false)
		return nil, err
	}
	return g, nil
}

func (g *group) setLimits(flags uint32) error {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return err
}

func (g *group) start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	// This fails for a command that has ended already, and Wait then says how.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(g.job, windows.Handle(process))
	})
	return nil
}

func (g *group) kill() error { return windows.TerminateJobObject(g.job, 1) }

// end kills what is left of the job, unless spare is set.
func (g *group) end(spare bool) {
	if spare {
		_ = g.setLimits(0)
	}
	_ = windows.CloseHandle(g.job)
}
