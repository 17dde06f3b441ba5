// v8-vm [OPTIONS] SCRIPT
//
// Runs a JavaScript file in a V8 whose heap and worker pool follow the container's limits. OPTIONS
// are HotSpot's, such as -Xmx64m. The script gets print(), and V8's own account of its sizes in
// heapLimit and workerThreads.

#include <libplatform/libplatform.h>
#include <v8.h>

#include <fstream>
#include <iostream>
#include <oslimits.hpp>
#include <sstream>

namespace {

int fail(const std::string& message) {
  std::cerr << "v8-vm: " << message << '\n';
  return 1;
}

std::string text_of(v8::Isolate* isolate, v8::Local<v8::Value> value) {
  v8::String::Utf8Value text(isolate, value);
  return *text == nullptr ? "(no text)" : std::string(*text, text.length());
}

void print(const v8::FunctionCallbackInfo<v8::Value>& call) {
  for (int index = 0; index < call.Length(); index++) {
    std::cout << (index > 0 ? " " : "") << text_of(call.GetIsolate(), call[index]);
  }
  std::cout << std::endl;
}

// V8 has no catchable error for a full heap, and would abort the process. This ends only the script.
size_t end_script(void* isolate, size_t heap_limit, size_t initial_heap_limit) {
  static_cast<v8::Isolate*>(isolate)->TerminateExecution();
  // Raise the limit, as the allocation under way must still succeed.
  return heap_limit + initial_heap_limit;
}

int run(v8::Isolate* isolate, const std::string& source, int worker_threads) {
  v8::Isolate::Scope isolate_scope(isolate);
  v8::HandleScope handles(isolate);
  v8::HeapStatistics heap;
  isolate->GetHeapStatistics(&heap);
  auto globals = v8::ObjectTemplate::New(isolate);
  globals->Set(isolate, "print", v8::FunctionTemplate::New(isolate, print));
  globals->Set(isolate, "heapLimit", v8::Number::New(isolate, heap.heap_size_limit()));
  globals->Set(isolate, "workerThreads", v8::Integer::New(isolate, worker_threads));
  auto context = v8::Context::New(isolate, nullptr, globals);
  v8::Context::Scope context_scope(context);

  v8::TryCatch caught(isolate);
  v8::Local<v8::String> text;
  if (source.size() > v8::String::kMaxLength ||
      !v8::String::NewFromUtf8(isolate, source.data(), v8::NewStringType::kNormal, source.size())
           .ToLocal(&text)) {
    return fail("the script is too long");
  }
  v8::Local<v8::Script> script;
  if (v8::Script::Compile(context, text).ToLocal(&script) && !script->Run(context).IsEmpty()) {
    return 0;
  }
  return fail(caught.HasTerminated() ? "the heap is full" : text_of(isolate, caught.Exception()));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argv[argc - 1][0] == '-') {
    std::cerr << "usage: v8-vm [OPTIONS] SCRIPT\n";
    return 2;
  }
  oslimits::Planner planner;
  planner.request.policy = OSLIMITS_POLICY_CONTAINER;
  planner.request.argc = argc - 2;
  planner.request.argv = argv + 1;
  if (!planner.make()) return fail(planner.error());
  const oslimits_plan& plan = planner.plan;

  std::ifstream file(argv[argc - 1]);
  std::ostringstream source;
  if (file.peek() != EOF) source << file.rdbuf();
  if (!file.is_open() || file.bad()) return fail(std::string("cannot read ") + argv[argc - 1]);

  // The pool both compiles and collects. Asked for 0 threads, V8 would count the host's CPUs.
  auto platform = v8::platform::NewDefaultPlatform(plan.processor_count);
  if (plan.collector == OSLIMITS_COLLECTOR_SERIAL) v8::V8::SetFlagsFromString("--single-threaded-gc");
  v8::V8::InitializePlatform(platform.get());
  v8::V8::Initialize();

  v8::Isolate::CreateParams parameters;
  parameters.array_buffer_allocator_shared.reset(v8::ArrayBuffer::Allocator::NewDefaultAllocator());
  parameters.constraints.ConfigureDefaultsFromHeapSize(plan.initial_heap, plan.max_heap);
  v8::Isolate* isolate = v8::Isolate::New(parameters);
  isolate->AddNearHeapLimitCallback(end_script, isolate);
  int exit_code = run(isolate, source.str(), platform->NumberOfWorkerThreads());

  isolate->Dispose();
  v8::V8::Dispose();
  v8::V8::DisposePlatform();
  return exit_code;
}
