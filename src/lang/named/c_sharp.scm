(method_declaration name: (identifier) @name parameters: (_) @parameters) @function
(constructor_declaration name: (identifier) @name parameters: (_) @parameters) @function
(local_function_statement name: (identifier) @name parameters: (_) @parameters) @function
(property_declaration name: (identifier) @name) @function
(class_declaration name: (identifier) @name) @class
(struct_declaration name: (identifier) @name) @class
(record_declaration name: (identifier) @name) @class
(interface_declaration name: (identifier) @name) @interface
(enum_declaration name: (identifier) @name) @type

(invocation_expression
  function: [
    (identifier) @call
    (generic_name (identifier) @call)
    (member_access_expression name: [(identifier) @call (generic_name (identifier) @call)])
    (conditional_access_expression (member_binding_expression name: (identifier) @call))
  ])
(object_creation_expression type: [(identifier) @call (generic_name (identifier) @call)])
(base_list [(identifier) @base (generic_name (identifier) @base)])
(member_access_expression name: (identifier) @use)
(variable_declaration type: (identifier) @use)
(parameter type: (identifier) @use)
