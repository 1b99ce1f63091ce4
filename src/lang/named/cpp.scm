(function_definition
  declarator: [
    (function_declarator
      declarator: [
        (identifier) @name
        (field_identifier) @name
        (destructor_name) @name
        (qualified_identifier scope: (_) @owner name: [(identifier) (destructor_name)] @name)
        (qualified_identifier name: (qualified_identifier scope: (_) @owner name: (identifier) @name))
      ]
      parameters: (_) @parameters)
    (_ (function_declarator
      declarator: [
        (identifier) @name
        (field_identifier) @name
        (qualified_identifier scope: (_) @owner name: (identifier) @name)
      ]
      parameters: (_) @parameters))
  ]) @function
(preproc_function_def name: (identifier) @name parameters: (_) @parameters) @function
(class_specifier name: (type_identifier) @name body: (_)) @class
(struct_specifier name: (type_identifier) @name body: (_)) @class
(enum_specifier name: (type_identifier) @name body: (_)) @type
(type_definition declarator: (type_identifier) @name) @type
(alias_declaration name: (type_identifier) @name) @type
(namespace_definition name: (namespace_identifier) @name) @module

(call_expression
  function: [
    (identifier) @call
    (field_expression field: (field_identifier) @call)
    (template_function name: (identifier) @call)
    (qualified_identifier name: [(identifier) @call (qualified_identifier name: (identifier) @call)])
  ])
(base_class_clause [(type_identifier) @base (qualified_identifier name: (type_identifier) @base)])
(type_identifier) @use
