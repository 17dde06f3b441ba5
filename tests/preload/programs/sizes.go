// Prints GOMAXPROCS and the runtime's memory limit. With a number of MiB, it first keeps that much
// alive while it makes four times as much garbage.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
)

func main() {
	if len(os.Args) > 1 {
		live, _ := strconv.Atoi(os.Args[1])
		blocks := make([][]byte, live)
		for made := range 5 * live {
			block := make([]byte, 1<<20)
			for page := 0; page < len(block); page += 4096 {
				block[page] = 1
			}
			blocks[made%live] = block
		}
	}
	fmt.Println(runtime.GOMAXPROCS(0), debug.SetMemoryLimit(-1))
}
