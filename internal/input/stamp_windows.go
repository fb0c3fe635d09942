package input

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// basicInfo is Windows's FILE_BASIC_INFO, the one place that has the time of a file's last change.
type basicInfo struct {
	created, accessed, written, changed windows.Filetime
	attributes, _                       uint32
}

func stampOf(name string) (stamp, error) {
	file, err := os.Open(name)
	if err != nil {
		return stamp{}, err
	}
	defer file.Close()
	handle := windows.Handle(file.Fd())
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &info); err != nil {
		return stamp{}, err
	}
	// Windows wants this structure on a boundary of 8 bytes.
	var aligned struct {
		_ uint64
		basicInfo
	}
	basic := &aligned.basicInfo
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(basic)), uint32(unsafe.Sizeof(*basic)))
	found := stamp{
		Size:     int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		Inode:    uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		Modified: basic.written.Nanoseconds(),
	}
	// FAT has no such time.
	if basic.changed != (windows.Filetime{}) {
		found.Changed = basic.changed.Nanoseconds()
	}
	return found, err
}
