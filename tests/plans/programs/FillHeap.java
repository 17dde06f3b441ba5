/**
 * Fills the heap with live objects twice over, and survives the errors if the kernel lets it.
 * Given arguments, it only waits for its input to end.
 */
public class FillHeap {
  static Object[] chain;

  public static void main(String[] arguments) throws java.io.IOException {
    if (arguments.length > 0) {
      System.out.println("waiting");
      System.in.read();
      return;
    }
    for (int round = 0; round < 2; round++) {
      try {
        for (;;) chain = new Object[] {chain, new byte[4000]};
      } catch (OutOfMemoryError full) {
        chain = null;
      }
    }
    System.out.println("survived");
  }
}
