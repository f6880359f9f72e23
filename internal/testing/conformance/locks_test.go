package conformance

import (
	"bufio"
	"os"
	"strings"
	"time"
)

// hold keeps table t from other writers until the test ends, or release is called.
func (j *job) hold() (release func()) {
	conn, err := j.db.Connect(j.Context())
	j.must(err)
	j.must(conn.Exec(j.Context(), "BEGIN", "UPDATE t SET v = 'held'"))
	release = func() { _ = conn.Close() } // it may be closed already
	j.Cleanup(release)
	return release
}

// startWaiting returns a run that has said that it waits for a lock.
func (j *job) startWaiting(arguments ...string) (process *os.Process, said string, wait func() int) {
	cmd := j.command(arguments...)
	pipe, err := cmd.StderrPipe()
	j.must(err)
	j.must(cmd.Start())
	lines := bufio.NewScanner(pipe)
	for lines.Scan() && !strings.Contains(lines.Text(), "for a lock") {
		said += lines.Text() + "\n"
	}
	if !strings.HasPrefix(lines.Text(), "waiting") {
		j.Fatalf("the run did not wait:\n%s%s", said, lines.Text())
	}
	return cmd.Process, lines.Text(), func() int {
		for lines.Scan() {
			j.Log(lines.Text())
		}
		_ = cmd.Wait() // the code says it all
		return cmd.ProcessState.ExitCode()
	}
}

func waitsForLocks(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v text)")
	j.sync(0, "id,v\n1,a\n", "-k", "id")
	release := j.hold()
	j.sync(2, "id,v\n1,b\n", "--lock-timeout", "1s").says("gave up after waiting 1s for a lock", "--lock-timeout")
	_, said, wait := j.startWaiting("sync", "dump.csv", "--state", "state", "--to", j.table("t"))
	outcome{t: j.T, stderr: said}.says(j.pick("held by process", "held by connection", "waiting"))
	release()
	if code := wait(); code != 0 {
		j.Fatalf("exit code %d after the lock was released", code)
	}
	j.expect("SELECT * FROM t", "1,b")
}

// oneWriter holds up one run between two of its batches, when it has no transaction.
func oneWriter(j *job) {
	j.sql("CREATE TABLE t (id integer, v text, feed varchar(9), digest text)")
	dump := "id,v\n"
	for id := range 9 {
		dump += string(rune('1'+id)) + ",x\n"
	}
	j.write("dump.csv", dump)
	arguments := func(feed string, more ...string) []string {
		return append([]string{"sync", "-k", "id", "--hash-column", "digest", "--scope", "feed=" + feed, "--to", j.table("t")}, more...)
	}
	// The first run has its lock once it has read past what a pipe can hold.
	first := j.command(arguments("a", "-", "--format", "csv")...)
	input, err := first.StdinPipe()
	j.must(err)
	j.must(first.Start())
	_, err = input.Write([]byte(dump + strings.Repeat(",\n", 8<<20)))
	j.must(err)

	j.run(2, arguments("a", "dump.csv", "--lock-timeout", "300ms")...).says("for a lock")
	j.run(0, arguments("a", "dump.csv", "--dry-run")...)
	j.run(0, arguments("b", "dump.csv")...)
	_, _, wait := j.startWaiting(arguments("a", "dump.csv")...)
	j.must(input.Close())
	j.must(first.Wait())
	if code := wait(); code != 0 {
		j.Fatalf("exit code %d for the run that waited", code)
	}
	j.expect("SELECT feed, count(*) FROM t GROUP BY feed", "a,9", "b,9")
}

func abandonsWait(j *job) {
	j.sql("CREATE TABLE t (id integer PRIMARY KEY, v text)")
	j.sync(0, "id,v\n1,a\n", "-k", "id")
	j.hold()
	process, _, wait := j.startWaiting("sync", j.write("dump.csv", "id,v\n1,b\n"), "--state", "state", "--to", j.table("t"))
	j.must(process.Signal(os.Interrupt))
	if code := wait(); code != 130 {
		j.Fatalf("exit code %d after an interrupt", code)
	}
	j.await(j.pick("SELECT count(*) FROM pg_locks WHERE NOT granted", "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'UPDATE%'", ""), "0")
}

// await waits until a query of one cell has an answer.
func (j *job) await(query, want string) {
	j.Helper()
	for limit := time.Now().Add(time.Minute); j.rows(query)[0] != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(limit) {
			j.Fatalf("%s never gave %s", query, want)
		}
	}
}
