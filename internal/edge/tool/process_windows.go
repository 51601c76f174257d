package tool

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// os/exec closes the handle of the first thread, which ResumeThread would need.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// leash is a job object. The system kills its processes when the worker's handle closes, as it does at the worker's death.
type leash struct{ job windows.Handle }

func (l *leash) start(cmd *exec.Cmd) (err error) {
	if l.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	// Suspended, the program can start no child before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED}
	if err = l.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err = l.adopt(cmd.Process); err != nil {
			_ = cmd.Process.Kill()
			go func() { _ = cmd.Wait() }() // it may wait for Cancel, and so for the caller's lock
		}
	}
	if err != nil {
		l.release()
	}
	return err
}

func (l *leash) adopt(p *os.Process) (err error) {
	if gone := p.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(l.job, windows.Handle(handle)); err != nil {
			return
		}
		if status, _, _ := resumeProcess.Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	}); gone != nil {
		return gone
	}
	return err
}

func (l *leash) limit(flags uint32) error {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(l.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return err
}

// pull kills the program and its descendants.
func (l *leash) pull(*os.Process) error { return windows.TerminateJobObject(l.job, 1) }

func (l *leash) release() {
	if l.job != 0 {
		_ = l.limit(0) // at worst, what the program left running ends
		_ = windows.CloseHandle(l.job)
		l.job = 0
	}
}

// exited is false for a crash, whose code is an NTSTATUS error: the nearest thing to death by a signal.
func exited(state *os.ProcessState) bool { return uint32(state.ExitCode())>>28 != 0xC }
