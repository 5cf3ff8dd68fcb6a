foreach(folder base machine comm problem backend solver benchmark report cli)
    add_subdirectory(${folder})
endforeach()
