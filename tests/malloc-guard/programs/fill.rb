# fill.rb KIND ROUNDS [MIB]: as fill.py.

kind, rounds, enough = ARGV[0], Integer(ARGV[1]), ARGV[2] && Integer(ARGV[2]) << 10

def resident = Integer(File.read("/proc/self/status")[/RssAnon:\s*(\d+)/, 1])

rounds.times do
  held = []
  begin
    while enough.nil? || resident < enough
      held << (kind == "large" ? "x" * 1_000_000 : Array.new(2000) { |n| [n.to_s] })
    end
    puts "fitted #{resident}"
  rescue NoMemoryError => error
    error.full_message
    puts "caught #{resident}"
  end
  $stdout.flush
  held.clear
  GC.start
end
