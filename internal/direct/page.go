package direct

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageBytes = 2 << 20

// MapPage returns memory that the kernel keeps in one piece if it can. A
// disk takes that in one request, where a virtual one needs up to twice as long
// for the same bytes in scattered pages.
func MapPage() (page []byte, unmap func(), err error) {
	// Only twice the size is sure to hold an aligned page. The rest is never touched.
	mapped, err := unix.Mmap(-1, 0, 2*hugePageBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, nil, os.NewSyscallError("mmap", err)
	}
	page = mapped[-uintptr(unsafe.Pointer(&mapped[0]))%hugePageBytes:][:hugePageBytes]
	_ = unix.Madvise(page, unix.MADV_HUGEPAGE) // small pages are only slower
	return page, func() { _ = unix.Munmap(mapped) }, nil
}
