// Prints the CPUs and the physical memory.

using System;
using System.Diagnostics;

class Sizes {
  static void Main() {
    var physical = new PerformanceCounter("Mono Memory", "Total Physical Memory");
    Console.WriteLine(Environment.ProcessorCount + " " + physical.RawValue);
  }
}
