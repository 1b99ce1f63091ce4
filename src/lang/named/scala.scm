(function_definition name: (identifier) @name . parameters: (parameters)? @parameters) @function
(function_declaration name: (identifier) @name) @function
(class_definition name: (identifier) @name) @class
(object_definition name: (identifier) @name) @class
(trait_definition name: (identifier) @name) @interface
(enum_definition name: (identifier) @name) @type
(type_definition name: (type_identifier) @name) @type

(call_expression function: [(identifier) @call (field_expression field: (identifier) @call)])
(extends_clause [(type_identifier) @base (generic_type type: (type_identifier) @base)])
(field_expression field: (identifier) @use)
(type_identifier) @use
