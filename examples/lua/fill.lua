-- fill.lua strings|tables|names [ROUNDS]
-- Fills the heap, catches the error, drops the data and starts again. It never asks for a collection.

local makers = {
  strings = function(index) return string.rep(string.char(65 + index % 26), 1 << 20) end,
  tables = function(index) return { index, index + 1, index + 2 } end,
  names = function(index) return ("n%d"):format(index) end,
}
local make = assert(makers[arg[1] or "strings"], "usage: fill.lua strings|tables|names [ROUNDS]")

local function resident_kibibytes()
  local status <close> = assert(io.open("/proc/self/status"))
  return tonumber(status:read("a"):match("RssAnon:%s*(%d+)"))
end

for round = 1, tonumber(arg[2] or 2) do
  local data
  local _, problem = pcall(function()
    for index = 1, math.maxinteger do data = { make(index), data } end
  end)
  -- The heap is still full here, and the guard leaves room to handle that.
  print(("round %d: caught '%s' with %d KiB in the heap and %d KiB resident"):format(
    round, problem, collectgarbage("count") // 1, resident_kibibytes()))
  data = nil
end
print(("recovered: allocated %d MiB"):format(#string.rep("x", 8 << 20) >> 20))
