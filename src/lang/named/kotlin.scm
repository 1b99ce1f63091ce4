(function_declaration name: (identifier) @name (function_value_parameters) @parameters) @function
(class_declaration "interface" name: (identifier) @name) @interface
(class_declaration name: (identifier) @name) @class
(object_declaration name: (identifier) @name) @class

(call_expression . [(identifier) @call (navigation_expression (identifier) @call .)])
(delegation_specifier [(user_type (identifier) @base) (constructor_invocation (user_type (identifier) @base))])
(user_type (identifier) @use)
