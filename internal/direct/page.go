package direct

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageBytes = 2 << 20

// spare keeps a few mappings, since clearing a new page costs a small write more
// than the write itself.
var spare = make(chan []byte, 4)

// BorrowPage returns memory that the kernel keeps in one piece if it can. A
// disk takes that in one request, where a virtual one needs up to twice as long
// for the same bytes in scattered pages.
func BorrowPage() (page []byte, giveBack func(), err error) {
	var mapped []byte
	select {
	case mapped = <-spare:
	default:
		// Only twice the size is sure to hold an aligned page. The rest is never touched.
		mapped, err = unix.Mmap(-1, 0, 2*hugePageBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		if err != nil {
			return nil, nil, os.NewSyscallError("mmap", err)
		}
		_ = unix.Madvise(mapped, unix.MADV_HUGEPAGE) // small pages are only slower
	}
	return mapped[-uintptr(unsafe.Pointer(&mapped[0]))%hugePageBytes:][:hugePageBytes], func() {
		select {
		case spare <- mapped:
		default:
			_ = unix.Munmap(mapped) // it fails only for what is not a mapping
		}
	}, nil
}
