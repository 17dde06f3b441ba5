// Prints a sum that keeps the collector busy, the CPUs, and how many threads the runtime has made.
class Program {
  static void Main() {
    long sum = 0;
    for (int step = 0; step < 30000; step++) sum += new byte[step % 4096].Length;
    System.GC.Collect();
    System.Console.WriteLine(sum);
    System.Console.WriteLine(System.Environment.ProcessorCount);
    System.Console.WriteLine(System.IO.Directory.GetDirectories("/proc/self/task").Length);
  }
}
