package frame

import (
	"runtime"
	"sync"
)

// Each helper that packs takes about a megabyte.
const (
	mostHelpers     = 4
	stripsPerHelper = 4
)

// share has the strips done on several cores, if there are enough of both. Each
// call of work takes strips until none is left.
func share(strips []int, work func(strips <-chan int)) {
	left := make(chan int, len(strips))
	for _, i := range strips {
		left <- i
	}
	close(left)
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), mostHelpers, len(strips)/stripsPerHelper) - 1 {
		helpers.Go(func() { work(left) })
	}
	work(left)
	helpers.Wait()
}
