package direct

import (
	"os"
	"runtime"
	"unsafe"
	"weak"

	"golang.org/x/sys/unix"
)

const (
	hugePageBytes = 2 << 20
	// largeBytes makes writes so long that a disk rarely waits for the next,
	// which a thread can only give once a busy core has time for it.
	largeBytes = 8 * hugePageBytes
	// largeBuffers bounds their memory, however many writes are under way.
	largeBuffers = 4
)

// large has an entry for each large buffer that is not lent. They are used again,
// since clearing a page costs a small write more than the write itself, but an
// idle process does not keep them.
var large = func() chan weak.Pointer[[]byte] {
	free := make(chan weak.Pointer[[]byte], largeBuffers)
	for range largeBuffers {
		free <- weak.Pointer[[]byte]{}
	}
	return free
}()

// BorrowBuffer returns memory that the kernel keeps in huge pages if it can. A
// virtual disk needs up to twice as long for the same bytes in scattered ones.
// It never waits: while all large buffers are lent, it gives a single page.
func BorrowBuffer() (buffer []byte, giveBack func(), err error) {
	select {
	case entry := <-large:
		kept := entry.Value()
		if kept == nil {
			buffer, unmap, err := mapPages(largeBytes)
			if err != nil {
				large <- entry
				return nil, nil, err
			}
			kept = &buffer
			runtime.AddCleanup(kept, func(unmap func()) { unmap() }, unmap)
		}
		return *kept, func() { large <- weak.Make(kept) }, nil
	default:
		return mapPages(hugePageBytes)
	}
}

func mapPages(size int) (pages []byte, unmap func(), err error) {
	// One page more is sure to hold aligned ones. What is never touched costs nothing.
	mapped, err := unix.Mmap(-1, 0, size+hugePageBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, nil, os.NewSyscallError("mmap", err)
	}
	_ = unix.Madvise(mapped, unix.MADV_HUGEPAGE) // small pages are only slower
	unmap = func() { _ = unix.Munmap(mapped) }   // it fails only for what is not a mapping
	return mapped[-uintptr(unsafe.Pointer(&mapped[0]))%hugePageBytes:][:size], unmap, nil
}
