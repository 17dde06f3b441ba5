-- fill.lua KIND ROUNDS [MIB]: as fill.py.

local kind, rounds, enough = arg[1], tonumber(arg[2]), arg[3] and tonumber(arg[3]) << 10

local function resident()
  local status <close> = assert(io.open("/proc/self/status"))
  return tonumber(status:read("a"):match("RssAnon:%s*(%d+)"))
end

local function make()
  if kind == "large" then return ("x"):rep(1000):rep(1000) end
  local tables = {}
  for n = 1, 2000 do tables[n] = { n } end
  return tables
end

for _ = 1, rounds do
  local held = {}
  local has_fitted, message = pcall(function()
    while not enough or resident() < enough do held[#held + 1] = make() end
  end)
  assert(has_fitted or message == "not enough memory", message)
  print((has_fitted and "fitted " or "caught ") .. resident())
  io.flush()
  held = nil
  collectgarbage()
end
