//go:build unix

package exec

import (
	"context"
	"os/exec"
	"syscall"
)

func shell(ctx context.Context, command string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", "-c", command)
}

// group is a process group for one run of a command. Its leader does nothing
// but kill the group if this process dies: a command that lived on could apply
// its batch on top of the next run's newer one.
type group struct {
	leader *exec.Cmd
}

func newGroup() (*group, error) {
	leader := exec.Command("/bin/sh", "-c", "read line; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := leader.StdinPipe() // open until Wait, or until this process dies
	if err != nil {
		return nil, err
	}
	return &group{leader: leader}, leader.Start()
}

func (g *group) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	return cmd.Start()
}

func (g *group) kill() error { return syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL) }

// end kills what is left of the group, unless spare is set.
func (g *group) end(spare bool) {
	if !spare {
		_ = g.kill()
	}
	_ = g.leader.Process.Kill()
	_ = g.leader.Wait()
}
