// Contenders that are called from Python. Embedding it gives them the operands, the clock and the
// check of all the others. PYTHON_MODULE, a file beside this one, supplies their ways.
#include <Python.h>

#include <memory>
#include <stdexcept>

#include "contenders/contender.hpp"

namespace batchmm::bench {
namespace {

using Object = std::shared_ptr<PyObject>;

PyObject* checked(PyObject* result) {
  if (result != nullptr) return result;
  PyErr_Print();
  throw std::runtime_error("Python raised an exception");
}

Object own(PyObject* result) { return {checked(result), Py_DecRef}; }

std::string text_of(PyObject* object) { return PyUnicode_AsUTF8(own(PyObject_Str(object)).get()); }

PyObject* start_python() {
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config.write_bytecode = 0;
  PyConfig_SetBytesString(&config, &config.program_name, PYTHON_PROGRAM);
  const PyStatus status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status) != 0) Py_ExitStatusException(status);
  for (const char* folder : {CONTENDERS_FOLDER, PACKAGE_FOLDER}) {
    PyList_Insert(PySys_GetObject("path"), 0, own(PyUnicode_DecodeFSDefault(folder)).get());
  }
  return checked(PyImport_ImportModule(PYTHON_MODULE));
}

PyObject* python_module() {
  static PyObject* const started = start_python();
  return started;
}

Object tuple_of(const Dims& dims) {
  Object tuple = own(PyTuple_New(dims.size()));
  for (int axis = 0; axis < dims.size(); ++axis) {
    PyTuple_SetItem(tuple.get(), axis, checked(PyLong_FromLongLong(dims[axis])));
  }
  return tuple;
}

/// A NumPy array over the tensor's own memory.
Object array_of(cases::Tensor& tensor) {
  const Layout& layout = tensor.layout();
  const Object memory = own(PyMemoryView_FromMemory(static_cast<char*>(tensor.data()),
                                                    std::ssize(tensor.bytes()), PyBUF_WRITE));
  return own(PyObject_CallMethod(own(PyImport_ImportModule("arrays")).get(), "array_over", "OsOO",
                                 memory.get(), std::string(name(layout.dtype)).c_str(),
                                 tuple_of(layout.shape).get(), tuple_of(layout.strides).get()));
}

}  // namespace

std::string contender_version() {
  return text_of(own(PyObject_GetAttrString(python_module(), "VERSION")).get());
}

std::vector<Way> contender_ways(Operands& operands, std::string_view variant) {
  operands.require_plain_product();
  PyObject* const ways = python_module();
  const std::string name(variant);
  const Object call =
      own(PyObject_CallMethod(ways, "call_of", "sOOO", name.c_str(), array_of(operands.a).get(),
                              array_of(operands.b).get(), array_of(operands.c).get()));
  if (call.get() == Py_None) return {};
  return {{name, [call] { Py_DECREF(checked(PyObject_CallNoArgs(call.get()))); }}};
}

}  // namespace batchmm::bench
