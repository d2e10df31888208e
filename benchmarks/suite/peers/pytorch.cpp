// Runs the jobs of pytorch_jobs.py in an embedded interpreter.
#include <memory>
#include <stdexcept>
#include <string>

#include <Python.h>

#include "../problem.hpp"

namespace bench {
namespace {

using Object = std::shared_ptr<PyObject>;

Object own(PyObject* object) {
  if (object == nullptr) {
    PyErr_Print();
    throw std::runtime_error("PyTorch failed");
  }
  return {object, Py_DecRef};
}

Object to_list(const std::vector<std::int64_t>& numbers) {
  Object list = own(PyList_New(0));
  for (const std::int64_t number : numbers) {
    PyList_Append(list.get(), own(PyLong_FromLongLong(number)).get());
  }
  return list;
}

Object import_jobs() {
  if (Py_IsInitialized() == 0) {
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.install_signal_handlers = 0;
    PyConfig_SetBytesString(&config, &config.executable, PYTHON_EXECUTABLE);
    PyConfig_SetBytesString(&config, &config.pythonpath_env, JOBS_FOLDER);
    const PyStatus status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (PyStatus_Exception(status) != 0) {
      Py_ExitStatusException(status);
    }
  }
  return own(PyImport_ImportModule("pytorch_jobs"));
}

}  // namespace
}  // namespace bench

void prepare(const bench::Problem& problem, bench::Jobs& jobs) {
  using namespace bench;
  const Object module = import_jobs();
  const auto address = [](const void* data) { return reinterpret_cast<std::intptr_t>(data); };
  const Object addresses = to_list({address(problem.x), address(problem.y), address(problem.w),
                                    address(problem.b), address(problem.out)});
  const std::string op(op_names[static_cast<int>(problem.op)]);
  const std::string type(type_names[static_cast<int>(problem.type)]);
  const Object fields = own(PyObject_CallMethod(
      module.get(), "Problem", "ssOOiO", op.c_str(), type.c_str(), to_list(problem.shape).get(),
      to_list(problem.strides()).get(), problem.axis, addresses.get()));
  const Object job = own(PyObject_CallMethod(module.get(), JOB_MAKER, "(O)", fields.get()));
  jobs.emplace_back([job] { own(PyObject_CallNoArgs(job.get())); });
}
